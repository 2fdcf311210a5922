"""The design on a board: a clock, two pins and the device."""

from types import ModuleType
from typing import Any

from amaranth import ClockDomain, ClockSignal, Elaboratable, Module, Signal
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from gausswire_hdl.link import SerialDevice

from .board import Board
from .camera_pins import connect_camera

SETTLE_SECONDS = 15e-6
"""An iCE40's block RAMs read zero for their first 3 µs."""


class Top(Elaboratable):
    def __init__(self, board: Board, family: ModuleType, device: SerialDevice) -> None:
        self.board = board
        self.family = family
        self.device = device

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        clock_hz = self.device.config.clock_hz
        # No reset: every register has a power-on value, and the device rests until it hears a
        # byte. That saves the cells and the routing that a full UP5K cannot spare.
        m.domains.sync = ClockDomain(reset_less=True)
        clock, locked = Signal(), Signal()
        m.submodules.lock = FFSynchronizer(self.family.pll(m, platform, clock, clock_hz), locked)
        platform.add_clock_constraint(clock, clock_hz)
        m.d.comb += ClockSignal().eq(clock)

        settling = Signal(round(SETTLE_SECONDS * clock_hz).bit_length() + 1)
        with m.If(locked & ~settling[-1]):
            m.d.sync += settling.eq(settling + 1)

        if pins := self.board.pins_held_high:
            weakly = Attrs(IO_TYPE="LVCMOS33", DRIVE="4")
            platform.add_resources([Resource("held_high", 0, Pins(pins, dir="o"), weakly)])
            held = io.Buffer(io.Direction.Output, platform.request("held_high", dir="-"))
            m.submodules.held_high = held
            m.d.comb += held.o.eq(-1)

        uart = platform.request("uart", dir="-")
        m.submodules.rx = rx = io.Buffer(io.Direction.Input, uart.rx)
        m.submodules.tx = tx = io.Buffer(io.Direction.Output, uart.tx)
        m.submodules.device = self.device
        m.d.comb += [self.device.rx.eq(rx.i | ~settling[-1]), tx.o.eq(self.device.tx)]
        if self.device.camera and self.board.camera_connectors:
            connect_camera(m, platform, self.board.camera_connectors, self.device.camera)
            m.d.comb += self.device.camera.powered.eq(settling[-1])
        return m
