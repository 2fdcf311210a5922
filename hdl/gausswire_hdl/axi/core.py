"""The exported module, whose ports have the names that vendors' tools look for."""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..spec import protocol
from ..spec.classes import Classes
from ..spec.config import CoreConfig
from ..spec.constants import Constants
from ..spec.registers import packed_votes
from ..spec.video import COUNTER_BITS, FRAME_ERRORS, SIZE_BITS, VideoOptions
from ..video import VideoClassifier
from .control import LoadableClassifier
from .lite import AXI_LITE


def axi_ports(config: CoreConfig, options: VideoOptions) -> dict[str, wiring.Member]:
    ports = {
        "aclk": In(1),
        "aresetn": In(1),
        "s_axis_tdata": In(8 * protocol.sample_bytes(config.number)),
        "s_axis_tuser": In(1),
        "s_axis_tlast": In(1),
        "s_axis_tvalid": In(1),
        "s_axis_tready": Out(1),
        "m_axis_tdata": Out(sum(options.output_fields(config).values())),
        "m_axis_tuser": Out(1),
        "m_axis_tlast": Out(1),
        "m_axis_tvalid": Out(1),
        "m_axis_tready": In(1),
        "count_accepted": Out(COUNTER_BITS * config.members),
        "count_rejected": Out(COUNTER_BITS),
        "count_pixels": Out(COUNTER_BITS),
        "count_overflow": Out(1),
        "count_valid": Out(1),
    }
    if options.framed:
        ports["count_errors"] = Out(len(FRAME_ERRORS))
    if options.loadable:
        ports |= {f"s_axi_{name}": member.flip() for name, member in AXI_LITE.members.items()}
        ports["irq"] = Out(1)
    elif options.framed:
        ports |= {"frame_width": In(SIZE_BITS), "frame_height": In(SIZE_BITS)}
    return ports


class AxiClassifier(wiring.Component):
    """`options` says where each part of a sample and of a result is."""

    def __init__(
        self, config: CoreConfig, constants: Constants, classes: Classes, options: VideoOptions
    ) -> None:
        self.config, self.classes, self.options = config, classes, options
        if options.loadable:
            self.core = LoadableClassifier(config, constants, classes, options)
            self.video = self.core.video
        else:
            self.core = self.video = VideoClassifier(config, constants, options)
        super().__init__(axi_ports(config, options))

    def output_word(self, m: Module) -> Any:
        given, options = self.core.o.p, self.options
        widths = options.output_fields(self.config)
        parts = {name: Signal(bits, name=name.replace(" ", "_")) for name, bits in widths.items()}
        m.d.comb += parts["mask"].eq(given.mask)
        if options.passes_video:
            m.d.comb += parts["class"].eq(given.class_number)
            starts = options.feature_starts(self.config.number)
            for feature, start in zip(given.sample, starts, strict=True):
                m.d.comb += parts["sample"][start : start + len(feature)].eq(feature)
        for member, total in enumerate(given.sums if options.with_sums else ()):
            m.d.comb += parts[f"sum {member}"].eq(total)
        return Cat(parts.values())

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = ClockDomain(local=True)
        m.submodules.core = core = self.core
        ports: Any = self
        options, video = self.options, self.video
        starts = options.feature_starts(self.config.number)
        m.d.comb += [
            ClockSignal().eq(ports.aclk),
            ResetSignal().eq(~ports.aresetn),
            *(core.i.p.sample[n].eq(ports.s_axis_tdata[start:]) for n, start in enumerate(starts)),
            core.i.p.start.eq(ports.s_axis_tuser),
            core.i.p.end.eq(ports.s_axis_tlast),
            core.i.valid.eq(ports.s_axis_tvalid),
            ports.s_axis_tready.eq(core.i.ready & ports.aresetn),
            ports.m_axis_tdata.eq(self.output_word(m)),
            ports.m_axis_tuser.eq(core.o.p.start),
            ports.m_axis_tlast.eq(core.o.p.end),
            ports.m_axis_tvalid.eq(core.o.valid & ports.aresetn),
            core.o.ready.eq(ports.m_axis_tready),
            ports.count_accepted.eq(video.counts.accepted),
            ports.count_rejected.eq(video.counts.rejected),
            ports.count_pixels.eq(video.counts.samples),
            ports.count_overflow.eq(video.overflow),
            ports.count_valid.eq(video.counted),
        ]
        if options.framed:
            m.d.comb += ports.count_errors.eq(video.errors)
        if isinstance(core, LoadableClassifier):
            m.d.comb += ports.irq.eq(core.irq)
            for name, member in AXI_LITE.members.items():
                outer, inner = getattr(ports, f"s_axi_{name}"), getattr(core.bus, name)
                m.d.comb += inner.eq(outer) if member.flow is Out else outer.eq(inner)
            return m
        if options.framed:
            m.d.comb += video.size.eq(Cat(ports.frame_width, ports.frame_height))
        if options.passes_video:
            m.d.comb += Cat(video.votes).eq(packed_votes(self.classes))
        return m
