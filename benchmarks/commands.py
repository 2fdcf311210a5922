"""Each command's time and memory from the shell, start-up included.

`--against CHECKOUT` times another copy of the source in turn with this one. `--cold 1` gives each
run an empty cache of compiled kernels.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from common import arguments, table, timed, use_scratch_cache

COMMANDS = (
    "--help",
    "train small.jpg -o model.json",
    "count model.json small.jpg",
    "count model.json corel1k",
    "count model.json huge.jpg",
    "segment model.json large.jpg -o marked.jpg",
    "verify model.json",
    "predict model.json rows.csv",
    "teach photo.jpg marks.png -o taught.json",
    "search small.jpg corel1k",
    "index corel1k",
    "evaluate corel1k --queries 10",
    "export model.json --rate 1000000 -o core",
    "demo",
)


def lay_out_files(folder):
    folder.mkdir()
    (folder / "corel1k").symlink_to(data / "corel1k")
    shutil.copy(data / "corel1k/flowers/600.jpg", folder / "small.jpg")
    shutil.copy(data / "grabcut/images/106024.jpg", folder / "photo.jpg")
    shutil.copy(data / "grabcut/scribbles2/106024.png", folder / "marks.png")
    shutil.copy(data / "fullsize/jolla.jpg", folder / "large.jpg")
    (folder / "huge.jpg").symlink_to(scratch / "huge.jpg")
    np.savetxt(folder / "rows.csv", np.arange(3000).reshape(-1, 3) % 251 + 1, "%d", ",")
    return folder


def run(command, checkout):
    packages = [str(checkout / name) for name in ("host", "sim", "boards", "hdl")]
    folder = folders[checkout]
    settings = {"PYTHONPATH": os.pathsep.join(packages), "GAUSSWIRE_CACHE": str(folder / "cache")}
    if options.cold:
        shutil.rmtree(folder / "kernels", ignore_errors=True)
        settings["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    process = subprocess.Popen(
        [sys.executable, "-m", "gausswire", *command.split()],
        cwd=folder,
        env=os.environ | settings,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    seconds, (_, status, usage) = timed(lambda: os.wait4(process.pid, 0))
    assert status == 0, command
    return seconds, usage.ru_maxrss * 1024 / 1e9


def row(command):
    rounds = [[run(command, checkout) for checkout in folders] for _ in range(options.repeats)]
    return f"`{command}`", *(f"{value:.2f}" for value in np.min(rounds, axis=0).ravel())


options, scratch = arguments(__doc__, against="", cold=0, repeats=5, only=""), use_scratch_cache()
data = options.data.resolve()
make_huge = "import sys, PIL.Image as I; I.open(sys.argv[1]).resize((10000,) * 2).save(sys.argv[2])"
subprocess.run([sys.executable, "-c", make_huge, data / "fullsize/jolla.jpg", scratch / "huge.jpg"])
checkouts = [Path(__file__).parents[1], *map(Path, options.against.split())]
folders = {path.resolve(): lay_out_files(scratch / str(n)) for n, path in enumerate(checkouts)}
table(
    ["Command", "Seconds", "GB", *["The other's seconds", "GB"] * bool(options.against)],
    (row(each) for each in COMMANDS if each.startswith(("train", *options.only.split(",")))),
)
