"""`build`, `flash` and `export`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from gausswire_boards import build as builder
from gausswire_boards import flash as flasher
from gausswire_boards import plan
from gausswire_boards.catalog import find_board
from gausswire_hdl.spec.camera import CameraSettings
from gausswire_hdl.spec.constants import Constants
from gausswire_hdl.spec.errors import GausswireError

from ..model_file import load
from .output import print_json, print_table, printable


def camera_settings(arguments: Namespace, constants: Constants | None) -> CameraSettings | None:
    thresholds = arguments.min_share, arguments.min_match
    if thresholds == (None, None):
        return CameraSettings() if arguments.camera else None
    if not arguments.camera:
        raise GausswireError("--min-share and --min-match set a camera's pin; add --camera ov7670")
    if arguments.min_match and constants and not any(constants.weights):
        raise GausswireError("the model has no signature to match; use --min-share")
    return CameraSettings(*thresholds)


def print_rate(report: dict[str, Any]) -> None:
    print(f"core: {report['worst_case_mpx_per_s']:.4g} million samples a second, for any content")


def build(arguments: Namespace) -> None:
    board = find_board(arguments.board)
    constants = load(arguments.model).constants if arguments.model else None
    camera = camera_settings(arguments, constants)
    config = (plan.plan_camera if camera else plan.plan_build)(board, constants, arguments.rate)
    report = builder.build(board, config, constants, Path(arguments.output), camera)
    if arguments.json:
        print_json(report)
        return
    print_table(
        ["resource", "used", "of"],
        ([name, use["used"], use["available"]] for name, use in report["resources"].items()),
        text_column=0,
    )
    print(f"clock: {report['clock_mhz']:g} MHz, met with an Fmax of {report['fmax_mhz']:g} MHz")
    print_rate(report)
    print(f"bitstream: {printable(report['bitstream'])}")


def flash(arguments: Namespace) -> None:
    board = flasher.flash(Path(arguments.folder))
    note = f", where {board.setup_note}" if board.setup_note else ""
    print(f"flashed the {board.name}{note}; check it with `gausswire doctor`")


def export(arguments: Namespace) -> None:
    from .. import exporting

    options = {"rate": arguments.rate, "clock_hz": arguments.clock, "name": arguments.name}
    report = exporting.export(load(arguments.model), arguments.output, **options)
    if arguments.json:
        print_json(report)
        return
    print(f"{printable(report['verilog'])}, with its test bench and data sheet")
    print(f"clock: {report['clock_mhz']:g} MHz assumed")
    print_rate(report)
