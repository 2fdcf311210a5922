"""Taking a request frame apart."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..spec import protocol, records
from ..spec.config import CoreConfig
from ..spec.protocol import Opcode
from .frames import TOKEN

REQUESTS = [code for code in Opcode if code not in (Opcode.REPORT, Opcode.ROW)]
ASKED = data.StructLayout({code.name.lower(): 1 for code in REQUESTS})
"""One bit for each opcode. None is set for an unknown one."""
ENDING = data.StructLayout({"intact": 1, "whole": 1, "has_items": 1})
"""Whether the CRC was right, and whether the frame ended after its header and between items."""


def item_bytes(config: CoreConfig) -> int:
    return max(protocol.sample_bytes(config.number), records.record_bytes(config))


def top_bytes(item: Value, count: int) -> Value:
    """Bytes enter an item at the top, so a short one is there."""
    return item[-8 * count :]


class RequestParser(wiring.Component):
    """A request is a header, then a body that is a run of items: samples, records or a divisor.

    Ports
    -----
    i : In; the frames' tokens
    hold : In; keeps the next byte waiting
    header : Out; the header's bytes, which the reply repeats
    asked : Out; the opcode, from the second byte on
    items : Out; see `top_bytes`
    end : Out; the next request begins once this is taken
    is_between : Out; set until a request's first byte
    """

    i: stream.Interface
    hold: Signal
    header: stream.Interface
    asked: data.View
    items: stream.Interface
    end: stream.Interface
    is_between: Signal

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__(
            {
                "i": In(stream.Signature(TOKEN)),
                "hold": In(1),
                "header": Out(stream.Signature(8)),
                "asked": Out(ASKED),
                "items": Out(stream.Signature(8 * item_bytes(config))),
                "end": Out(stream.Signature(ENDING)),
                "is_between": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        token, ending = self.i.payload, self.end.payload
        header_byte = Signal(protocol.HEADER.size + 1, init=1)  # one-hot; the top bit is the body
        in_body = header_byte[-1]
        item = Signal.like(self.items.payload, reset_less=True)
        position = Signal(range(item_bytes(self.config)))
        last_position = Signal.like(position, reset_less=True)
        other_bytes = Mux(
            self.asked.baud,
            protocol.DIVISOR.size - 1,
            protocol.sample_bytes(self.config.number) - 1,
        )
        record_bytes = records.record_bytes(self.config)
        m.d.sync += last_position.eq(Mux(self.asked.load, record_bytes - 1, other_bytes))
        m.d.comb += [
            self.is_between.eq(header_byte[0]),
            self.header.payload.eq(token.data),
            self.items.payload.eq(item),
            ending.intact.eq(token.intact),
            ending.whole.eq(in_body & (position == 0)),
        ]
        with m.If(header_byte[0]):
            m.d.sync += self.asked.eq(Cat(token.data == code for code in REQUESTS))

        # A byte lasts many cycles, so each step has a state of its own and no path is long.
        with m.FSM():
            with m.State("Wait"), m.If(self.i.valid & ~self.hold):
                with m.If(token.end):
                    m.next = "End"
                with m.Elif(in_body):
                    m.next = "Take from body"
                with m.Else():
                    m.next = "Echo"
            with m.State("Echo"):
                m.d.comb += self.header.valid.eq(1)
                with m.If(self.header.ready):
                    m.next = "Take from header"
            with m.State("Take from header"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += header_byte.eq(header_byte << 1)
                m.next = "Wait"
            with m.State("Take from body"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [item.eq(Cat(item[8:], token.data)), position.eq(position + 1)]
                m.next = "Wait"
                with m.If(position == last_position):
                    m.next = "Offer"
            with m.State("Offer"):
                m.d.comb += self.items.valid.eq(1)
                m.d.sync += [position.eq(0), ending.has_items.eq(1)]
                with m.If(self.items.ready):
                    m.next = "Wait"
            with m.State("End"):
                m.d.comb += self.end.valid.eq(1)
                with m.If(self.end.ready):
                    m.next = "Take the end"
            with m.State("Take the end"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [header_byte.eq(1), position.eq(0), ending.has_items.eq(0)]
                m.next = "Wait"
        return m
