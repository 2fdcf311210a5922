"""`predict` on CSV files at the size limit: its time and memory, beside pandas and scikit-learn."""

import os
import subprocess
import sys

import numpy as np
from sklearn.svm import SVC

import gausswire
from common import table, timed, use_scratch_cache
from gausswire.tables.csv_file import MAX_BYTES

ROWS = {
    "one digit a cell": "1,2,3\n",
    "six decimals": "0.123456,-1.234567,2.345678\n",
    "decimal commas": "0,123456;-1,234567;2,345678\n",
    "aligned with spaces": "  0.12  -1.23   2.34\n",
}
PEER = """import sys, numpy, pandas, sklearn.svm
rows = numpy.random.default_rng(0).normal(size=(40, 3))
svc = sklearn.svm.SVC().fit(rows, rows[:, 0] > 0)
options = {";": {"sep": ";", "decimal": ","}, ",": {}, " ": {"sep": r"\\s+"}}[sys.argv[2]]
frame = pandas.read_csv(sys.argv[1], header=None, **options)
print(*svc.predict(frame.values).tolist(), sep="\\n")"""


def measure(command):
    process = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
    seconds, (_, status, usage) = timed(lambda: os.wait4(process.pid, 0))
    assert status == 0
    return f"{seconds:.1f}", f"{usage.ru_maxrss * 1024 / 1e9:.2f}"


def row(name, line):
    count = MAX_BYTES // len(line)
    with (path := scratch / "table.csv").open("w") as file:
        file.writelines(line * min(100_000, count - start) for start in range(0, count, 100_000))
    delimiter = next(mark for mark in ";, " if mark in line)
    ours = measure(["-m", "gausswire", "predict", scratch / "model.json", path])
    return name, f"{count:,}", *ours, *measure(["-c", PEER, path, delimiter])


scratch, rows = use_scratch_cache(), np.random.default_rng(0).normal(size=(40, 3))
gausswire.convert(SVC().fit(rows, rows[:, 0] > 0), rows).save(scratch / "model.json")
table(
    ["256 MiB of", "Rows", "Seconds", "GB", "pandas and scikit-learn: seconds", "GB"],
    (row(*entry) for entry in ROWS.items()),
)
