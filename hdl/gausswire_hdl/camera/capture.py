"""From the sensor's pins, on its clock, to pixels and frame ends on ours."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.data import StructLayout, View
from amaranth.lib.fifo import AsyncFIFO
from amaranth.lib.wiring import In, Out

from ..spec.camera import PREVIEW_STEP, CameraSettings

FLAGS = dict.fromkeys(("in_preview", "in_picture", "pixel", "end", "good"), 1)
EVENT = StructLayout({"colour": 16, **FLAGS})
"""A pixel, the end of a frame, or with neither bit set nothing. A preview and a monitor's picture
each take some of the pixels."""
CROSSING = StructLayout({"octet": 8, **FLAGS})
"""The same a byte at a time, which fits one block RAM. `pixel` is set with the second byte."""


class Capture(wiring.Component):
    """The pins are read in the domain `sensor`. `event` cannot wait.

    A frame ends when VSYNC rises. It is good only if it had exactly the right number of lines,
    each of exactly the right number of bytes, and none of its pixels was lost on the way here.
    """

    vsync: Signal
    href: Signal
    event: View
    data: Signal

    def __init__(self, settings: CameraSettings) -> None:
        self.settings = settings
        super().__init__({"vsync": In(1), "href": In(1), "data": In(8), "event": Out(EVENT)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line_bytes, lines = 2 * self.settings.width, self.settings.height
        # Ours is the faster clock, so the queue is nearly empty.
        m.submodules.queue = queue = AsyncFIFO(
            width=CROSSING.size, depth=8, w_domain="sensor", r_domain="sync"
        )
        vsync, href, octet = Signal(2), Signal(2), Signal(8)
        m.d.sensor += [
            vsync.eq(Cat(self.vsync, vsync)),
            href.eq(Cat(self.href, href)),
            octet.eq(self.data),
        ]
        column, row = Signal(range(line_bytes + 1)), Signal(range(lines + 1))
        broken = Signal(init=1)  # the first frame was not seen from its start
        event, has_octet = Signal(CROSSING), Signal()
        m.d.sensor += [
            has_octet.eq(href[0]),
            event.octet.eq(octet),
            event.in_preview.eq((column[1:] % PREVIEW_STEP == 0) & (row % PREVIEW_STEP == 0)),
            event.in_picture.eq(~column[1] & ~row[0]),
            event.pixel.eq(href[0] & column[0]),
            event.end.eq(vsync == 0b01),
            event.good.eq(~broken & (row == lines) & (href == 0)),
        ]
        m.d.comb += [queue.w_data.eq(event), queue.w_en.eq(has_octet | event.end)]

        with m.If(href[0]):
            m.d.sensor += column.eq(column + 1)
        with m.Else():
            m.d.sensor += column.eq(0)
        with m.If(vsync == 0b01):
            m.d.sensor += [row.eq(0), broken.eq(href.any())]
        with m.Else():
            with m.If(href == 0b10):
                m.d.sensor += row.eq(row + 1)
            too_much = href[0] & ((column == line_bytes) | (row == lines) | vsync[0])
            too_little = (href == 0b10) & (column != line_bytes)
            with m.If(too_much | too_little | (queue.w_en & ~queue.w_rdy)):
                m.d.sensor += broken.eq(1)

        m.d.comb += queue.r_en.eq(1)
        with m.If(queue.r_rdy):
            octet, flags = queue.r_data[:8], queue.r_data[8:]
            m.d.sync += self.event.eq(Cat(octet, self.event.colour[:8], flags))
        with m.Else():
            m.d.sync += [self.event.pixel.eq(0), self.event.end.eq(0)]
        return m
