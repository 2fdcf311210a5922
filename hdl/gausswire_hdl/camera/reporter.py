"""A report for the serial link, and a verdict for the pin, at the end of each frame."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from ..counters import counts_layout
from ..pipeline import register
from ..serial.frames import TOKEN
from ..serial.replies import octets
from ..spec import protocol
from ..spec.camera import COUNT_BYTES, COUNTS, CameraSettings
from .trigger import Trigger

QUEUE_TOKENS = 512
REPORT_TOKENS = protocol.HEADER.size + COUNTS * COUNT_BYTES + 1 + protocol.TRAILER.size + 1
SILENT_FRAME_BITS = 24
"""The verdict lapses after 2²⁴ cycles, a third of a second, without a frame."""


class Reporter(wiring.Component):
    """Takes the other inputs when `ended` is set, and queues a report on `o`.

    Eleven reports can wait for the link. A frame that finds no room, or that ends within
    60,000 cycles of the last, goes unreported, and the frame numbers show the gap.
    """

    ended: Signal
    counts: data.View
    good: Signal
    has_model: Signal
    checksum: Signal
    busy: Signal
    o: stream.Interface
    triggered: Signal

    def __init__(self, settings: CameraSettings) -> None:
        self.trigger = Trigger(settings)
        super().__init__(
            {
                "ended": In(1),
                "counts": In(counts_layout(protocol.MASK_BITS, self.trigger.count_bits)),
                "good": In(1),
                "has_model": In(1),
                "checksum": In(32),
                "busy": Out(1),
                "o": Out(stream.Signature(TOKEN)),
                "triggered": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.trigger = trigger = self.trigger
        m.submodules.queue = queue = SyncFIFOBuffered(width=9, depth=QUEUE_TOKENS + 1)
        has_room = register(m, queue.w_level < QUEUE_TOKENS - REPORT_TOKENS)
        m.d.comb += [
            self.o.payload.eq(queue.r_data),
            self.o.valid.eq(queue.r_rdy),
            queue.r_en.eq(self.o.ready),
        ]

        # Everything to be said moves down one shift register, which needs no multiplexer.
        bits = trigger.count_bits
        counts, checksum = Signal(bits * COUNTS), Signal(32)
        frame, number = Signal(16), Signal(16)
        good, has_model, writing = Signal(), Signal(), Signal()
        m.d.comb += trigger.i.payload.eq(counts[:bits])
        silence = Signal(SILENT_FRAME_BITS + 1)
        m.d.sync += silence.eq(silence + 1)
        with m.If(silence[-1]):
            m.d.sync += self.triggered.eq(0)
        with m.If(self.ended):
            m.d.sync += [frame.eq(frame + 1), silence.eq(0)]

        step = Signal(3)
        m.d.sync += queue.w_en.eq(0)

        def say(choices: list[Any], then: str) -> None:
            m.d.sync += [
                queue.w_data.eq(Array(choices)[step]),
                queue.w_en.eq(writing),
                step.eq(step + 1),
            ]
            with m.If(step == len(choices) - 1):
                m.d.sync += step.eq(0)
                m.next = then

        with m.FSM() as fsm:
            with m.State("Idle"):
                m.d.sync += [
                    counts.eq(self.counts),
                    checksum.eq(self.checksum),
                    number.eq(frame),
                    good.eq(self.good),
                    has_model.eq(self.has_model),
                    writing.eq(has_room),
                ]
                with m.If(self.ended):
                    m.next = "Header"
            with m.State("Header"):
                say([Const(protocol.Opcode.REPORT, 8), *octets(number, 2)], "Count")
            with m.State("Count"):
                say(octets(counts[:bits], COUNT_BYTES), "Weigh")
            with m.State("Weigh"):
                m.d.comb += trigger.i.valid.eq(1)
                with m.If(trigger.i.ready):
                    m.next = "Shift"
            with m.State("Shift"):
                m.d.sync += counts[:-bits].eq(counts[bits:])
                m.next = "Count"
                with m.If(trigger.member == 0):
                    m.d.sync += self.triggered.eq(good & has_model & trigger.passes)
                    m.next = "Trailer"
            with m.State("Trailer"):
                status = Cat(Const(0, 2), ~has_model)
                end = Const(1 << 8)
                say([Cat(good, self.triggered), status, *octets(checksum, 4), end], "Idle")
        m.d.comb += self.busy.eq(~fsm.ongoing("Idle"))
        return m
