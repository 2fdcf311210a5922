"""The classifier as a stream component, with a model that can be replaced."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out, connect, flipped

from .comparator import Comparator
from .distance import sample_layout
from .pipeline import delay_valid, register
from .spec.config import CoreConfig
from .spec.constants import Constants
from .store import ModelStore, load_signature


def result_layout(config: CoreConfig, with_sums: bool = False) -> data.StructLayout:
    sums = data.ArrayLayout(signed(config.sum_bits), config.members if with_sums else 0)
    return data.StructLayout({"mask": config.members, "sums": sums})


class Ensemble(wiring.Component):
    """o.mask[j] = (member j accepts the sample from `i`), as `Constants.masks`.

    The comparators work side by side on a batch of samples, one each, while the store plays every
    member's terms to all of them. Reading one term a cycle, not one for each comparator, cuts the
    model's block RAMs on an iCE40 from 21 to 3, and no comparator waits for a larger member.
    A batch starts when it is full, or when `i` pauses and `expect_more` is clear.

    Throughput is `config.cycles_per_sample`, for any samples. Send records to `load` only while
    `idle`; unless `loadable`, they are ignored and the model is in ROM. With `with_sums`, results
    carry each member's sum too, at a cost in registers.
    """

    i: Any
    o: Any
    expect_more: Signal
    load: Any
    idle: Signal

    def __init__(
        self,
        config: CoreConfig,
        constants: Constants | None = None,
        *,
        with_sums: bool = False,
        loadable: bool = True,
    ) -> None:
        self.config = config
        self.with_sums = with_sums
        self.comparators = [Comparator(config) for _ in range(config.comparators)]
        self.latency = self.comparators[0].latency
        self.capacity = 3 * config.comparators
        """The most samples that can be inside at once."""
        # One register stands between the store and the comparators, to drive the long wires.
        self.store = ModelStore(config, constants, self.latency - 2, loadable)
        super().__init__(
            {
                "i": In(stream.Signature(sample_layout(config.number))),
                "o": Out(stream.Signature(result_layout(config, with_sums))),
                "expect_more": In(1),
                "load": In(load_signature(config)),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        lanes = self.config.comparators
        m.submodules.store = store = self.store
        connect(m, flipped(self.load), store.load)
        # For each batch under way, one bit per comparator that has a sample.
        m.submodules.batches = batches = SyncFIFO(width=lanes, depth=2)

        filled, leaving = Signal(lanes), Signal(lanes)
        filling, start = Signal(init=1), Signal()
        # The pipeline cannot stall, so a batch starts only when its results will have a place.
        room = ~batches.r_rdy | (batches.w_rdy & ~leaving[0])
        enough = filled[-1] | (filled[0] & ~self.i.valid & ~self.expect_more)
        m.d.comb += [
            self.i.ready.eq(filling & ~filled[-1]),
            store.start.eq(start),
            batches.w_en.eq(start),
            batches.w_data.eq(filled),
            self.idle.eq(~filled[0] & ~batches.r_rdy & ~leaving[0]),
        ]
        m.d.sync += start.eq(0)
        with m.If(filling & enough & room):
            m.d.sync += [start.eq(1), filling.eq(0)]
        with m.If(filling & self.i.valid):
            m.d.sync += filled.eq(Cat(1, filled))
        with m.If(store.ends_model):
            m.d.sync += [filling.eq(1), filled.eq(0)]

        results = self.compare(m, filled)

        complete = Signal()
        outgoing = [Signal.like(Value.cast(result), name="outgoing") for result in results]
        m.d.comb += [self.o.valid.eq(leaving[0]), self.o.payload.eq(outgoing[0])]
        with m.If(~leaving[0]):
            m.d.sync += Cat(outgoing).eq(Cat(results))
            with m.If(complete):
                m.d.comb += batches.r_en.eq(1)
                m.d.sync += [leaving.eq(batches.r_data), complete.eq(0)]
        with m.Elif(self.o.ready):
            m.d.sync += [Cat(outgoing).eq(Cat(outgoing[1:])), leaving.eq(leaving[1:])]
        with m.If(delay_valid(m, store.ends_model, self.latency + 1)):
            m.d.sync += complete.eq(1)
        return m

    def compare(self, m: Module, filled: Signal) -> list[Any]:
        """Feed the comparators, and gather each one's decisions into a result."""
        store = self.store
        term, valid = register(m, store.term), register(m, store.valid)

        decided = delay_valid(m, store.ends_member, self.latency + 1)
        member = Signal(self.config.members, init=1)  # one-hot
        with m.If(delay_valid(m, store.ends_model, self.latency + 1)):
            m.d.sync += member.eq(1)
        with m.Elif(decided):
            m.d.sync += member.eq(member << 1)

        results = []
        for lane, comparator in enumerate(self.comparators):
            m.submodules[f"comparator_{lane}"] = comparator
            sample = Signal(len(Value.cast(self.i.payload)), reset_less=True)
            with m.If(~filled[lane]):
                m.d.sync += sample.eq(self.i.payload)
            m.d.comb += [
                comparator.sample.eq(sample),
                comparator.term.eq(term),
                comparator.valid.eq(valid),
                comparator.threshold.eq(store.threshold),
            ]
            result = Signal(result_layout(self.config, self.with_sums), reset_less=True)
            total = register(m, comparator.sum)
            with m.If(decided):
                kept = Mux(member[0], 0, result.mask)
                m.d.sync += result.mask.eq(kept | Mux(comparator.accepted, member, 0))
                for index in range(len(result.sums)):
                    with m.If(member[index]):
                        m.d.sync += result.sums[index].eq(total)
            results.append(result)
        return results
