"""Each frame's counts and errors, held until the next frame's."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..counters import Counters, counts_layout
from ..pipeline import delay_valid
from ..spec.video import COUNTER_BITS
from .framer import ERRORS, MARKS


def report_ports(members: int) -> dict[str, wiring.Member]:
    return {
        "counts": Out(counts_layout(members, COUNTER_BITS)),
        "overflow": Out(1),
        "errors": Out(ERRORS),
        "counted": Out(1),
    }


class FrameCounters(wiring.Component):
    """A frame is complete with its last mask if that is marked, or else as the next starts.

    `counted` is then set for one cycle, within three, as the other outputs change. `model` is read
    as a frame starts, and is reported with it as `counted_by`.
    """

    mask: Signal
    marks: data.View
    valid: Signal
    model: Signal
    counts: data.View
    overflow: Signal
    errors: data.View
    counted: Signal
    counted_by: Signal

    def __init__(self, members: int, model_bits: int) -> None:
        given = {"mask": In(members), "marks": In(MARKS), "valid": In(1), "model": In(model_bits)}
        super().__init__({**given, **report_ports(members), "counted_by": Out(model_bits)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.counters = counters = Counters(len(self.mask), COUNTER_BITS)
        marks, latency = self.marks, counters.latency
        m.d.comb += [
            counters.mask.eq(self.mask),
            counters.valid.eq(self.valid & ~marks.errors.late_start),
            counters.clear.eq(self.valid & marks.start),
        ]
        # The errors and the model keep in step with the counts, which still hold the last frame's
        # while `starts` is set.
        starts = delay_valid(m, counters.clear, latency - 1)
        ends = delay_valid(m, self.valid & marks.ends_frame, latency)
        newest, errors = Signal(ERRORS), Signal(ERRORS)
        model, in_frame = Signal.like(self.model, reset_less=True), Signal()
        with m.If(self.valid):
            m.d.sync += newest.eq(marks.errors)
        m.d.sync += errors.eq(newest)
        with m.If(starts):
            m.d.sync += [in_frame.eq(1), model.eq(self.model)]
        with m.Elif(ends):
            m.d.sync += in_frame.eq(0)

        is_complete = ends | starts & in_frame
        m.d.sync += self.counted.eq(is_complete)
        with m.If(is_complete):
            m.d.sync += [
                self.counts.eq(counters.counts),
                self.overflow.eq(counters.overflow),
                self.counted_by.eq(model),
                self.errors.eq(errors),
                self.errors.early_start.eq(~ends & newest.early_start),
            ]
        with m.Elif(errors.late_start):
            m.d.sync += self.errors.late_start.eq(1)
        return m
