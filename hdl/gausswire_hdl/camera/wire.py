"""The microcontroller's wire: a packet for each frame, on a UART of its own."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..serial.frames import FrameEncoder
from ..serial.uart import Transmitter
from ..spec.camera import WIRE_BAUD
from .queue import Queue

TOKENS_QUEUED = 256
TOKEN_BITS = 9
"""A byte, and above it the bit that ends a frame instead."""


def connect_tokens(m: Module, queued: stream.Interface, tokens: stream.Interface) -> None:
    """Through a register, because a block RAM's output comes late in the cycle."""
    m.d.comb += queued.ready.eq(~tokens.valid)
    with m.If(~tokens.valid):
        m.d.sync += [tokens.payload.eq(queued.payload), tokens.valid.eq(queued.valid)]
    with m.Elif(tokens.ready):
        m.d.sync += tokens.valid.eq(0)


class Wire(wiring.Component):
    """Sends the tokens on `i` as frames. A packet may be begun only while `is_free`."""

    i: stream.Interface
    is_free: Signal
    line: Signal

    def __init__(self, clock_hz: int) -> None:
        self.divisor = round(clock_hz / WIRE_BAUD)
        super().__init__(
            {
                "i": In(stream.Signature(TOKEN_BITS, always_ready=True)),
                "is_free": Out(1),
                "line": Out(1, init=1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.queue = queue = Queue(TOKEN_BITS, TOKENS_QUEUED)
        m.submodules.encoder = encoder = FrameEncoder()
        m.submodules.transmitter = transmitter = Transmitter(self.divisor.bit_length())
        connect(m, flipped(self.i), queue.i)
        connect_tokens(m, queue.o, encoder.i)
        connect(m, encoder.o, transmitter.i)
        m.d.sync += self.is_free.eq(encoder.idle & ~encoder.i.valid)
        m.d.comb += [transmitter.divisor.eq(self.divisor), self.line.eq(transmitter.line)]
        return m
