"""The bytes that arrive while a reply is ending."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..pipeline import register


class ReceiveBuffer(wiring.Component):
    """A queue as long as `contents`, whose first `waiting` bytes are in it at power-on.

    Bytes on `i` must be three cycles apart. One that finds no room is lost, and `overflow` pulses.
    A byte leaves every fourth cycle at most. That leaves the memory two cycles to answer, so a
    board build may turn on its output register to meet a fast clock.
    """

    i: stream.Interface
    o: stream.Interface
    overflow: Signal

    def __init__(self, contents: list[int], waiting: int) -> None:
        self.contents = contents
        self.waiting = waiting
        super().__init__(
            {
                "i": In(stream.Signature(8, always_ready=True)),
                "o": Out(stream.Signature(8)),
                "overflow": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        depth, attrs = len(self.contents), {"no_rw_check": "1", "ram_style": "block"}
        m.submodules.memory = memory = Memory(shape=8, depth=depth, init=self.contents, attrs=attrs)
        write, read = memory.write_port(), memory.read_port()
        # One more bit than an address has tells a full queue from an empty one. Like the contents,
        # these survive a reset.
        written = Signal(range(2 * depth), init=self.waiting, reset_less=True)
        taken = Signal(range(2 * depth), reset_less=True)
        meet = register(m, written[:-1] == taken[:-1])
        is_lapped = register(m, written[-1] != taken[-1])
        is_full = meet & is_lapped
        m.d.comb += [
            write.addr.eq(written),
            write.data.eq(self.i.payload),
            write.en.eq(self.i.valid & ~is_full),
            self.overflow.eq(self.i.valid & is_full),
            read.addr.eq(taken),
        ]
        with m.If(write.en):
            m.d.sync += written.eq(written + 1)

        byte = Signal(8, reset_less=True)
        m.d.comb += self.o.payload.eq(byte)
        with m.FSM():
            with m.State("Compare"):
                m.next = "Wait for a byte"
            with m.State("Wait for a byte"), m.If(~meet | is_lapped):
                m.next = "Read"
            with m.State("Read"):
                m.d.sync += byte.eq(read.data)
                m.next = "Offer"
            with m.State("Offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.d.sync += taken.eq(taken + 1)
                    m.next = "Compare"
        return m
