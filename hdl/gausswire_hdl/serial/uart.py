"""An 8N1 UART whose bit time, `divisor` cycles, can change while it runs."""

from typing import Any

from amaranth import Cat, Module, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out


class Receiver(wiring.Component):
    """Bytes from `line`, which may be asynchronous. It cannot wait, so `o` is always ready.

    A byte without its stop bit is dropped, and `framing_error` pulses. `held_low` is set once the
    line has been low for `break_cycles`. The divisor must be at least 4.
    """

    line: Signal
    divisor: Signal
    o: stream.Interface
    framing_error: Signal
    held_low: Signal

    def __init__(self, divisor_bits: int, break_cycles: int) -> None:
        self.break_cycles = break_cycles
        super().__init__(
            {
                "line": In(1, init=1),
                "divisor": In(divisor_bits),
                "o": Out(stream.Signature(8, always_ready=True)),
                "framing_error": Out(1),
                "held_low": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line, before = Signal(init=1), Signal(init=1)
        m.submodules.synchroniser = FFSynchronizer(self.line, line, init=1)
        m.d.sync += before.eq(line)

        busy = Signal()
        timer = Signal.like(self.divisor, reset_less=True)
        bits = Signal(9, reset_less=True)
        due = Signal()
        m.d.sync += [timer.eq(timer - 1), due.eq(timer == 2), self.o.valid.eq(0)]
        m.d.sync += self.framing_error.eq(0)
        m.d.comb += self.o.payload.eq(bits[1:])
        with m.If(~busy):
            # The edge is seen half a cycle late on average, so `before` is what gets sampled.
            m.d.sync += [timer.eq(self.divisor[1:]), due.eq(0), busy.eq(before & ~line)]
            m.d.sync += bits.eq(-1)
        with m.Elif(due):
            m.d.sync += timer.eq(self.divisor)
            with m.If(~bits[0]):  # the start bit has come all the way through
                m.d.sync += [busy.eq(0), self.o.valid.eq(before), self.framing_error.eq(~before)]
            with m.Elif(bits.all() & before):  # a glitch, not a start bit
                m.d.sync += busy.eq(0)
            with m.Else():
                m.d.sync += bits.eq(Cat(bits[1:], before))

        patience = Signal(range(-1, self.break_cycles + 1), init=self.break_cycles)
        m.d.comb += self.held_low.eq(patience < 0)
        with m.If(line):
            m.d.sync += patience.eq(patience.init)
        with m.Elif(~self.held_low):
            m.d.sync += patience.eq(patience - 1)
        return m


class Transmitter(wiring.Component):
    """Bytes from `i` onto `line`. `i.ready` also says that the last stop bit has been sent."""

    i: stream.Interface
    divisor: Signal
    line: Signal

    def __init__(self, divisor_bits: int) -> None:
        super().__init__(
            {"i": In(stream.Signature(8)), "divisor": In(divisor_bits), "line": Out(1, init=1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timer = Signal.like(self.divisor, reset_less=True)
        bits = Signal(8, reset_less=True)
        left = Signal(signed(5), init=-1)
        m.d.comb += self.i.ready.eq(left < 0)
        m.d.sync += timer.eq(timer - 1)
        with m.If(self.i.ready):
            m.d.sync += [timer.eq(self.divisor), bits.eq(self.i.payload)]
            with m.If(self.i.valid):
                m.d.sync += [self.line.eq(0), left.eq(9)]
        with m.Elif(timer == 1):
            m.d.sync += [
                timer.eq(self.divisor),
                Cat(self.line, bits).eq(Cat(bits, 1)),
                left.eq(left - 1),
            ]
        return m
