"""A frame's counts. A histogram of its masks in block RAM stands in for eighteen counters."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..pipeline import delay, delay_valid, register
from ..spec.camera import CLASS_BITS, CLASSES, COUNTS, CameraSettings
from .model_words import ModelWords

MASKS = 256


class MaskHistogram(wiring.Component):
    """After `start`, offers each class's count and then the `COUNTS`, and is empty again.

    Each count takes a pass over the histogram, of about 260 cycles. No mask may come meanwhile.

    Ports
    -----
    i : In; the pixels' masks, at least two cycles apart
    mask : Out; the pixel's, or the one that a pass has reached
    code : In; that mask's class, `ModelWords.latency` cycles later
    o : Out; the counts
    is_of_class, is_last : Out; of the count on offer
    """

    i: stream.Interface
    mask: Signal
    code: Signal
    start: Signal
    o: stream.Interface
    is_of_class: Signal
    is_last: Signal

    def __init__(self, settings: CameraSettings) -> None:
        self.bits = settings.pixels.bit_length()
        super().__init__(
            {
                "i": In(stream.Signature(8, always_ready=True)),
                "mask": Out(8),
                "code": In(CLASS_BITS),
                "start": In(1),
                "o": Out(stream.Signature(self.bits)),
                "is_of_class": Out(1),
                "is_last": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        attrs = {"no_rw_check": "1", "ram_style": "block"}
        m.submodules.memory = memory = Memory(shape=self.bits, depth=MASKS, init=[], attrs=attrs)
        read, write = memory.read_port(), memory.write_port()
        reached, is_passing = Signal(range(MASKS)), Signal()
        count = Signal(range(CLASSES + COUNTS))
        within, is_total = count[:3], count[-1]
        m.d.sync += [
            self.mask.eq(Mux(is_passing, reached, self.i.payload)),
            self.is_of_class.eq(count < CLASSES),
            self.is_last.eq(count == CLASSES + COUNTS - 1),
        ]

        # The class is the slower to come, so the histogram is read that much later.
        mask = delay(m, self.mask, ModelWords.latency)
        is_pixel = delay_valid(m, self.i.valid, 2 + ModelWords.latency)
        is_in_pass = delay_valid(m, is_passing, 1 + ModelWords.latency)
        is_rejected_or_any = (mask == 0) | self.is_last
        belongs = Mux(is_total, is_rejected_or_any, mask.bit_select(within, 1))
        belongs = Mux(self.is_of_class, self.code == within + 1, belongs)
        is_added, is_cleared = (
            delay_valid(m, is_in_pass & each, 1) for each in (belongs, self.is_last)
        )
        m.d.comb += [
            read.addr.eq(mask),
            write.addr.eq(register(m, mask)),
            write.data.eq(Mux(is_cleared, 0, read.data + 1)),
            write.en.eq(is_pixel | is_cleared),
        ]
        with m.If(is_added):
            m.d.sync += self.o.payload.eq(self.o.payload + read.data)

        with m.FSM() as fsm:
            with m.State("Count pixels"), m.If(self.start):
                m.d.sync += count.eq(0)
                m.next = "Begin a pass"
            with m.State("Begin a pass"):
                m.d.sync += [self.o.payload.eq(0), is_passing.eq(1)]
                m.next = "Pass"
            with m.State("Pass"):
                m.d.sync += Cat(reached, is_passing).eq(Cat(reached, is_passing) + 1)
                with m.If(reached.all()):
                    m.next = "Add the last"
            with m.State("Add the last"), m.If(~is_in_pass):
                m.next = "Offer"
            with m.State("Offer"), m.If(self.o.ready):
                m.d.sync += count.eq(count + 1)
                m.next = "Begin a pass"
                with m.If(self.is_last):
                    m.next = "Count pixels"
        m.d.comb += self.o.valid.eq(fsm.ongoing("Offer"))
        return m
