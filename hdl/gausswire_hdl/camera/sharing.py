"""Lending the one core to a camera's table filler."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.comparator import result_layout
from ..arithmetic.distance import sample_layout
from ..spec.config import CoreConfig


class CoreSharer(wiring.Component):
    """The core is the filler's while `filling`, and the link's otherwise.

    The link sends no sample while `filling`, and the filler none at any other time.
    """

    filling: Signal
    link_samples: stream.Interface
    link_results: stream.Interface
    filler_colours: stream.Interface
    filler_masks: stream.Interface
    core_samples: stream.Interface
    core_results: stream.Interface

    def __init__(self, config: CoreConfig) -> None:
        samples = stream.Signature(sample_layout(config.number))
        results = stream.Signature(result_layout(config))
        super().__init__(
            {
                "filling": In(1),
                "link_samples": In(samples),
                "link_results": Out(results),
                "filler_colours": In(stream.Signature(24)),
                "filler_masks": Out(stream.Signature(8, always_ready=True)),
                "core_samples": Out(samples),
                "core_results": In(results),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        link, filler, core = self.link_samples, self.filler_colours, self.core_samples
        m.d.comb += [
            core.payload.eq(Mux(self.filling, filler.payload, Value.cast(link.payload))),
            core.valid.eq(filler.valid | link.valid),
            filler.ready.eq(core.ready),
            link.ready.eq(core.ready),
            self.filler_masks.payload.eq(self.core_results.p.mask),
            self.filler_masks.valid.eq(self.core_results.valid),
            self.link_results.payload.eq(self.core_results.payload),
            self.link_results.valid.eq(self.core_results.valid & ~self.filling),
            self.core_results.ready.eq(self.link_results.ready | self.filling),
        ]
        return m
