"""A classifier in line with a video stream."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from .arithmetic.chain import BUFFER_CYCLES, chain_latency
from .arithmetic.distance import sample_layout
from .arithmetic.kernel import FoldedKernel, LoadableKernel
from .counters import Counters, counts_layout
from .ensemble import Ensemble
from .folded import FoldedEnsemble
from .pipeline import delay_valid
from .spec.config import CoreConfig
from .spec.constants import Constants
from .spec.errors import GausswireError

COUNTER_BITS = 32


def make_ensemble(config: CoreConfig, constants: Constants) -> Ensemble | FoldedEnsemble:
    if config.unrolled:
        raise GausswireError("this core's model cannot change, so use folded=True, not unrolled")
    if config.folded:
        return FoldedEnsemble(config, constants)
    return Ensemble(config, constants, loadable=False)


def latency_cycles(config: CoreConfig, sizes: Sequence[int]) -> int:
    """From a sample to its mask, with no stalls, for members of these sizes."""
    if config.folded:
        return chain_latency(config.number, FoldedKernel, sizes) + BUFFER_CYCLES
    if config.unrolled:
        room = [config.terms] * config.members
        return chain_latency(config.number, LoadableKernel, room) + BUFFER_CYCLES
    return Ensemble.latency_of(config, sizes)


class VideoClassifier(wiring.Component):
    """A mask on `o` for each pixel on `i`, with `start` (of frame) and `end` (of line) carried.

    When a frame's first mask leaves, the frame before it is complete: two cycles later `counts`
    holds that frame's counts and `counted` is set for one cycle. No gap is needed between frames.
    Pixels before the first `start` get masks but belong to no frame.

    Throughput is `config.cycles_per_sample`, for any picture.
    """

    i: stream.Interface
    o: stream.Interface
    counts: data.View
    overflow: Signal
    counted: Signal

    def __init__(self, config: CoreConfig, constants: Constants) -> None:
        self.config = config
        self.ensemble = make_ensemble(config, constants)
        pixel = data.StructLayout({"sample": sample_layout(config.number), "start": 1, "end": 1})
        mask = data.StructLayout({"mask": config.members, "start": 1, "end": 1})
        super().__init__(
            {
                "i": In(stream.Signature(pixel)),
                "o": Out(stream.Signature(mask)),
                "counts": Out(counts_layout(config.members, COUNTER_BITS)),
                "overflow": Out(1),
                "counted": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ensemble = ensemble = self.ensemble
        m.submodules.marks = marks = SyncFIFOBuffered(width=2, depth=ensemble.capacity + 2)
        m.submodules.counters = counters = Counters(self.config.members, COUNTER_BITS)
        given = self.o.valid & self.o.ready
        m.d.comb += [
            ensemble.i.payload.eq(self.i.p.sample),
            ensemble.i.valid.eq(self.i.valid),
            self.i.ready.eq(ensemble.i.ready),
            marks.w_data.eq(Cat(self.i.p.start, self.i.p.end)),
            marks.w_en.eq(self.i.valid & self.i.ready),
            self.o.p.mask.eq(ensemble.o.p.mask),
            Cat(self.o.p.start, self.o.p.end).eq(marks.r_data),
            self.o.valid.eq(ensemble.o.valid),
            ensemble.o.ready.eq(self.o.ready),
            marks.r_en.eq(given),
            counters.mask.eq(self.o.p.mask),
            counters.valid.eq(given),
            counters.clear.eq(given & self.o.p.start),
        ]
        in_frame = Signal()
        m.d.sync += self.counted.eq(0)
        with m.If(delay_valid(m, counters.clear, counters.latency - 1)):
            m.d.sync += [in_frame.eq(1), self.counted.eq(in_frame)]
            with m.If(in_frame):
                m.d.sync += [self.counts.eq(counters.counts), self.overflow.eq(counters.overflow)]
        return m
