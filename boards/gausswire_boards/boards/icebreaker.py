"""The 1BitSquared iCEBreaker: an iCE40 UP5K and an FT2232H."""

from typing import Any

from gausswire_hdl.spec.config import CoreConfig

from ..families import ice40_family
from .board import Board, Chip, UsbBridge


def platform() -> type[Any]:
    from amaranth_boards.icebreaker import ICEBreakerPlatform

    return ICEBreakerPlatform


BOARD = Board(
    name="icebreaker",
    family=ice40_family,
    platform=platform,
    core=CoreConfig(cycles_per_term=2),
    chip=Chip(
        cells=5280, multipliers=8, block_rams=30, ram_shape=(256, 16), halves_multipliers=True
    ),
    wide_clock_hz=24_000_000,
    max_lanes=8,
    usb=UsbBridge(0x0403, 0x6010, "iCEBreaker", interface=1),
    max_baud=12_000_000,
    # iceprog is first because its exit status tells of a failed write.
    programmers=(("iceprog",), ("openFPGALoader", "-b", "ice40_generic", "--verify")),
    camera_connectors=(0, 1),
)
