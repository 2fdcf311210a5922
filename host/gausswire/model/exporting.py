"""Exporting a model as Verilog, for the command line and for Python."""

from pathlib import Path
from typing import Any

import numpy as np

from gausswire_boards.export import verilog as exporter
from gausswire_boards.plan import plan_export
from gausswire_hdl.files import FilePath
from gausswire_hdl.spec import protocol

from ..devices.device import model_of
from ..exact.probes import testing_samples
from .encoding import ScaledEncoding
from .model import Model

TEST_VECTORS = 600


def describe_inputs(model: Model) -> str:
    if not isinstance(encoding := model.encoding, ScaledEncoding):
        return (
            "Red is in bits 7:0, green in 15:8 and blue in 23:16. AMD's video cores put green "
            "lowest, then\nblue, then red; for those, connect `{tdata[15:0], tdata[23:16]}`."
        )
    bits, lane = model.number.feature_bits, 8 * protocol.feature_bytes(model.number)
    gains = encoding.scale / encoding.step
    offsets = (encoding.offset - encoding.centre) / encoding.step + (1 << bits - 1)
    lows, highs = (encoding.rounded(end) for end in (encoding.low, encoding.high))
    rows = (
        f"| {index} | {index * lane + bits - 1}:{index * lane} | {gain!r} | {offset!r} "
        f"| {low} | {high} |"
        for index, (gain, offset, low, high) in enumerate(
            zip(gains.tolist(), offsets.tolist(), lows, highs, strict=True)
        )
    )
    labels = model.classes.labels[model.classes.of(np.array([0, 1], np.uint8))].tolist()
    rejected, accepted = (ascii(label).replace("`", "'") for label in labels)
    return (
        "Give each raw feature x as clip(round(gain × x + offset), low, high).\n"
        f"The mask is 1 for the label `{accepted}` and 0 for `{rejected}`.\n\n"
        "| Feature | Bits | Gain | Offset | Low | High |\n|---|---|---|---|---|---|\n"
        + "\n".join(rows)
    )


def export(
    model: Model,
    folder: FilePath,
    *,
    rate: float | None = None,
    clock_hz: int | None = None,
    name: str = "gausswire_core",
) -> dict[str, Any]:
    """Write the core, its test bench and its data sheet, and return the report.

    `rate` is in samples a second. Raises `GausswireError` if that cannot be reached.
    """
    model = model_of(model)
    constants = model.constants
    config = plan_export(constants, rate, clock_hz)
    samples = testing_samples(constants, TEST_VECTORS)
    inputs = describe_inputs(model)
    return exporter.export(config, constants, samples, name, inputs, Path(folder))
