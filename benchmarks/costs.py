"""Ten exported cores' estimates beside `synth_ecp5`'s counts. Each one's bench checks its latency.

`--fit 1` takes other cores instead, and prints the weights that `export/costs.py` should have.
"""

import sys
import tempfile
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.optimize import nnls
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import gausswire
from common import arguments, read_table, table
from exported_netlists import ecp5_counts, run_own_bench
from gausswire_boards.export import costs, package


@cache
def colours(photo, members=8, vectors=None):
    pixels = gausswire.read_picture(options.data / f"corel1k/{photo}.jpg").pixels
    return gausswire.ColorEnsemble(members, vectors=vectors).fit(pixels).model_


@cache
def converted(name, rows):
    X, y = read_table(options.data, name)
    chosen = np.random.default_rng(0).permutation(len(X))[:rows]
    X, y = X[chosen], y[chosen]
    return gausswire.convert(make_pipeline(StandardScaler(), SVC()).fit(X, y), X)


EVERY_CYCLE = {"rate": 124.4e6}
CHECKED = {
    "8 members, 1 Mpx/s": (colours, ("buses/300",), {"rate": 1e6}),
    "4 members, 15 Mpx/s": (colours, ("beach/100", 4), {"rate": 15e6}),
    "3 members, folded": (colours, ("beach/100", 3, 8), {}),
    "2 members, folded, with video": (colours, ("buses/300", 2), {"video": True, "framed": True}),
    "loadable": (colours, ("buses/300",), {"loadable": True}),
    "loadable, unrolled": (colours, ("beach/100", 3, 4), {"loadable": True, **EVERY_CYCLE}),
    "loadable, 1 member": (colours, ("beach/100", 1), {"loadable": True, "room": (1, 64)}),
    "banana, with sums": (converted, ("banana", 1000), {"sums": True}),
    "heart, 13 features": (converted, ("heart", 200), {}),
    "diabetes, loadable": (converted, ("diabetes", 400), {"loadable": True, "rate": 5e5}),
}
FITTED = {
    "slow": (colours, ("flowers/600", 5), {"rate": 1e6}),
    "lanes": (colours, ("flowers/600", 2), {"rate": 12e6, "framed": True}),
    "tiny": (colours, ("flowers/600", 1), {"rate": 1e6, "video": True}),
    "folded": (colours, ("flowers/600", 2, 6), {}),
    "folded with sums": (colours, ("horses/700", 4, 4), {"sums": True}),
    "loadable": (colours, ("horses/700", 4), {"loadable": True, "room": (4, 20), "video": True}),
    "unrolled": (colours, ("horses/700", 2, 4), {"loadable": True, "room": (2, 8), **EVERY_CYCLE}),
    "four features": (converted, ("svmguide1_train", 500), {}),
    "four features, lanes": (converted, ("svmguide1_train", 300), {"rate": 2e6, "loadable": True}),
    "many features": (converted, ("image", 150), {"framed": True}),
    "wide and folded": (converted, ("banana", 12), EVERY_CYCLE),
}


def measure(make_model, recipe, settings):
    """The report, the bits of each kind of logic, Yosys's counts and the bench's verdict."""
    spy = mock.patch.object(package, "estimate_resources", wraps=costs.estimate_resources)
    with tempfile.TemporaryDirectory() as folder, spy as estimate:
        report = gausswire.export(make_model(*recipe), folder, name="core", **settings)
        verdict = run_own_bench(folder)[:4]
        return report, estimate.call_args.args[0], ecp5_counts(Path(folder)), verdict


def row(name):
    report, _, counts, verdict = measure(*CHECKED[name])
    pairs = (f"{report['resources'][kind]:,} / {count:,}" for kind, count in counts.items())
    return name, report["latency_cycles"], verdict, *pairs


def fit():
    """Least squares on the relative errors."""
    rows = []
    for core in FITTED.values():
        _, cells, counts, _ = measure(*core)
        rows.append([costs.tally(cells)[kind] / counts["luts"] for kind in costs.LUTS_A_BIT])
    weights, _ = nnls(np.array(rows), np.ones(len(rows)))
    print(dict(zip(costs.LUTS_A_BIT, weights.round(3).tolist(), strict=True)))


if __name__ == "__main__":
    options = arguments(__doc__, fit=0)
    if options.fit:
        fit()
    else:
        resources = ["LUTs: estimated / counted", "Flip-flops", "Block RAMs", "Multipliers"]
        table(["Core", "Latency", "Bench", *resources], map(row, CHECKED))
