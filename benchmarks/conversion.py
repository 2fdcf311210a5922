"""Converted models: their agreement with scikit-learn and, with `--part speed`, their rates."""

from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, OneClassSVM
from threadpoolctl import threadpool_limits

import gausswire
from common import arguments, best_of, onnx_session, read_table, table
from gausswire.devices.cpu import CpuEngine
from gausswire_boards.boards.catalog import BOARDS
from gausswire_boards.build import build
from gausswire_boards.plan import plan_build
from gausswire_sim.streams import CompiledCore


def fitted(data, name):
    if name == "svmguide1":
        (X, y), (held_out, _) = (read_table(data, f"{name}_{part}") for part in ("train", "test"))
    else:
        X, held_out, y, _ = train_test_split(*read_table(data, name), test_size=0.4, random_state=0)
    svm = OneClassSVM(nu=0.02) if name in ("mammography", "thyroid") else SVC()
    estimator = make_pipeline(StandardScaler(), svm).fit(X, y)
    return estimator, gausswire.convert(estimator, X), held_out


def agreement(data):
    def row(name):
        estimator, model, held_out = fitted(data, name)
        labels = model.predict(held_out)
        return (
            f"{name}, {type(estimator[-1]).__name__}",
            model.constants.terms,
            f"{model.number.feature_bits} / {model.number.value_bits}",
            f"{len(held_out):,}",
            np.sum(labels != estimator.predict(held_out)),
            np.sum(labels != model.predict(held_out, "sim")),
        )

    table(
        [
            "Model",
            "Support vectors",
            "Bits: feature / term",
            "Held-out rows",
            "Differ from scikit-learn",
            "Simulated gateware differs",
        ],
        map(row, ("banana", "svmguide1", "diabetes", "mammography", "thyroid")),
    )


def speeds(data, name, board):
    estimator, model, rows = fitted(data, name)
    config = plan_build(board, model.constants, None)
    report = build(board, config, model.constants, Path("build/benchmarks", name))
    core, samples = CompiledCore(config, model.constants), model.encode(rows)
    latency, result = core.label(samples[:1]).cycles, core.label(samples)
    assert np.array_equal(result.words, model.constants.masks(samples))
    used = ", ".join(f"{use['used']:,} {kind}" for kind, use in report["resources"].items())
    print(f"{name}: {config.lanes} lanes, {used}, Fmax {report['fmax_mhz']} MHz")
    rate = len(rows) / result.cycles * config.clock_hz
    yield f"{name}, {board.name} core", f"{rate:,.0f}", f"{latency / config.clock_hz * 1e6:.1f}"

    session, single, engine = (
        onnx_session(estimator, rows.shape[1]),
        rows.astype(np.float32),
        CpuEngine(1),
    )
    engine.load(model)
    for peer, predict, inputs in (
        ("CPU engine", engine.label, rows),
        ("scikit-learn", estimator.predict, rows),
        ("onnxruntime", lambda X: session.run(None, {"X": X}), single),
    ):
        with threadpool_limits(1):
            batch, one = (
                best_of(20, lambda X=X, run=predict: run(X)) for X in (inputs, inputs[:1])
            )
        yield f"{name}, {peer}", f"{len(rows) / batch:,.0f}", f"{one * 1e6:.1f}"


options = arguments(__doc__, part="agreement,speed")
if "agreement" in options.part:
    agreement(options.data)
if "speed" in options.part:
    for name, board in (("mammography", "icebreaker"), ("svmguide1", "ulx3s-85f")):
        rows = list(speeds(options.data, name, BOARDS[board]))
        table(["One thread or one core", "Samples a second", "Latency, µs"], rows)
