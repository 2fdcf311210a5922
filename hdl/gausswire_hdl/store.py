"""The memories that hold a model."""

from typing import Any, NamedTuple

from amaranth import Const, Module, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .comparator import term_layout
from .pipeline import delay_valid
from .rom import RAM_WIDTH, look_up, round_up
from .spec import records
from .spec.config import CoreConfig
from .spec.constants import Constants


def load_signature(config: CoreConfig) -> stream.Signature:
    layout = data.StructLayout({"kind": records.KIND_BITS, "body": records.body_bits(config)})
    return stream.Signature(layout, always_ready=True)


class ReadPort(NamedTuple):
    addr: Signal
    en: Signal
    data: Signal


class ModelStore(wiring.Component):
    """Holds a model, and plays its terms in order, one a cycle, after each `start`.

    `constants` are the power-on contents; `spec.records` on `load` replace them, if `loadable`.
    The first term appears two cycles after `start`. After each member comes a cycle with
    `ends_member` set and no term, and `threshold_latency` cycles later that member's `threshold`.
    """

    load: Any
    start: Signal
    term: Any
    valid: Signal
    ends_member: Signal
    ends_model: Signal
    threshold: Signal

    def __init__(
        self,
        config: CoreConfig,
        constants: Constants | None,
        threshold_latency: int,
        loadable: bool,
    ) -> None:
        if constants:
            config.check_fits(constants)
        self.config = config
        self.constants = constants
        self.threshold_latency = threshold_latency
        self.loadable = loadable
        super().__init__(
            {
                "load": In(load_signature(config)),
                "start": In(1),
                "term": Out(term_layout(config.number)),
                "valid": Out(1),
                "ends_member": Out(1),
                "ends_model": Out(1),
                "threshold": Out(signed(config.sum_bits)),
            }
        )

    def memory(
        self, m: Module, kind: records.Kind, width: int, depth: int, init: list[int]
    ) -> tuple[ReadPort, Value]:
        """A memory that records of one kind fill. Returns its read port and its last address."""
        name, init = f"{kind.name.lower()}s", [word % (1 << width) for word in init]
        read = ReadPort(Signal(range(max(depth, 2))), Signal(init=1), Signal(width))
        if not self.loadable:
            m.d.comb += read.data.eq(look_up(m, name, init, width, read.addr, read.en))
            return read, Const(len(init) - 1)

        # Nothing is read while a model loads, so no logic need settle a collision.
        attrs = {"no_rw_check": "1", "ram_style": "block"} if depth > 1 else {}
        # Whole words, for the reason that `look_up` gives.
        shape = round_up(width, RAM_WIDTH)
        m.submodules[name] = memory = Memory(shape=shape, depth=depth, init=init, attrs=attrs)
        port, write = memory.read_port(), memory.write_port()
        # Like the contents, this survives a reset.
        last = Signal.like(read.addr, init=max(len(init) - 1, 0), reset_less=True)
        arrived = self.load.valid & (self.load.p.kind == kind)
        m.d.comb += [
            port.addr.eq(read.addr),
            port.en.eq(read.en),
            read.data.eq(port.data),
            write.addr.eq(last + 1),
            write.data.eq(self.load.p.body.replicate(2)),
            write.en.eq(arrived),
        ]
        with m.If(self.load.valid & (self.load.p.kind == records.Kind.START)):
            m.d.sync += last.eq(-1)
        with m.Elif(arrived):
            m.d.sync += last.eq(last + 1)
        return read, last

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, constants = self.config, self.constants
        terms, last_address = self.memory(
            m,
            records.Kind.TERM,
            term_layout(config.number).size,
            config.members * config.terms,
            records.term_words(constants) if constants else [],
        )
        thresholds, _ = self.memory(
            m,
            records.Kind.THRESHOLD,
            config.sum_bits,
            config.members,
            [member.threshold for member in constants.members] if constants else [],
        )

        running, fetched, fetched_final = Signal(), Signal(), Signal()
        address = Signal.like(terms.addr)
        at_end = address == last_address
        m.d.comb += [
            terms.addr.eq(address),
            terms.en.eq(~self.ends_member),
            self.term.eq(terms.data),
            self.valid.eq(fetched & ~self.ends_member),
        ]
        m.d.sync += [
            self.ends_member.eq(self.valid & self.term.last),
            self.ends_model.eq(self.valid & fetched_final),
        ]
        with m.If(~self.ends_member):
            m.d.sync += [
                fetched.eq(running),
                fetched_final.eq(at_end),
                running.eq(running & ~at_end),
                address.eq(address + 1),
            ]
        with m.If(self.start):
            m.d.sync += [running.eq(1), address.eq(0)]

        member = Signal(range(config.members))
        advance = delay_valid(m, self.ends_member, self.threshold_latency - 1)
        with m.If(delay_valid(m, self.ends_model, self.threshold_latency - 1)):
            m.d.sync += member.eq(0)
        with m.Elif(advance):
            m.d.sync += member.eq(member + 1)
        m.d.comb += [thresholds.addr.eq(member), self.threshold.eq(thresholds.data)]
        return m
