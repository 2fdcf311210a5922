"""Exported cores as netlists from stock `synth_ice40`, each under its own test bench."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from common import arguments, table
from exported_netlists import bench_netlist
from gausswire import ColorEnsemble, export, read_picture

CORES = {"flowers/600.jpg": 1e6, "buses/300.jpg": 5e6, "beach/100.jpg": 3e6}
"""Each reference photo, and the rate to export its model at."""


def row(photo, rate):
    model = ColorEnsemble().fit(read_picture(data / "corel1k" / photo).pixels).model_
    with tempfile.TemporaryDirectory() as scratch:
        report = export(model, scratch, rate=rate, name="core")
        verdicts = [
            bench_netlist(Path(scratch), options).split("\n")[0] for options in ("", "-dsp")
        ]
    arrangement = f"{report['comparators']} × {report['lanes']}"
    return photo, len(model.members), model.constants.terms, arrangement, *verdicts


data = arguments(__doc__).data
table(
    ["Reference", "Members", "Support vectors", "Comparators × lanes", "synth_ice40", "with -dsp"],
    (row(*core) for core in CORES.items()),
)
