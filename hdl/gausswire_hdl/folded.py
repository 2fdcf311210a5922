"""The classifier at a sample every cycle, with the model's constants folded into its logic."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from .arithmetic.distance import Squares, sample_layout
from .arithmetic.power import Power
from .ensemble import result_layout
from .pipeline import add_tree, delay, delay_valid, register, tree_depth
from .spec.config import CoreConfig
from .spec.constants import Constants, FixedMember
from .spec.number import NumberFormat

DIGIT_BITS = 4
"""A digit of the sample times a constant is one LUT4 for each bit of the product."""
BUFFER_CYCLES = 3
GROUP = 4
"""Terms that share one register of the sample."""


def digit_starts(number: NumberFormat) -> range:
    return range(0, number.feature_bits, DIGIT_BITS)


class FoldedKernel(wiring.Component):
    """value = 2^(−(‖x − s‖² + β) / 2ᴷ) for one constant term, `latency` cycles after x.

    With x̄ = top − x, the exponent is ‖x‖² + 2·s·x̄ + constant: no multiplier and no subtraction.
    `norm` is ‖x‖², which every kernel shares, one cycle after `sample`.
    """

    sample: Any
    norm: Signal
    value: Signal

    def __init__(self, number: NumberFormat, member: FixedMember, term: int) -> None:
        self.number = number
        self.vector = member.vectors[term].tolist()
        self.bias, self.shift = int(member.biases[term]), member.shift
        self.power = Power(number, deep=True)
        addends = number.features * len(digit_starts(number)) + 1
        self.latency = 1 + tree_depth(addends) + self.power.latency + 1
        super().__init__(
            {
                "sample": In(sample_layout(number)),
                "norm": In(number.exponent_bits),
                "value": Out(number.value_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        number, width = self.number, self.number.exponent_bits
        top = (1 << number.feature_bits) - 1
        constant = self.bias + sum(centre * (centre - 2 * top) for centre in self.vector)
        addends = []
        for feature, centre in enumerate(self.vector):
            for start in digit_starts(number):
                digit = ~self.sample[feature][start : start + DIGIT_BITS]
                products = [
                    (constant + (2 * centre * level << start)) % (1 << width)
                    for level in range(1 << len(digit))
                ]
                addends.append(register(m, Array(map(Const, products))[digit]))
                constant = 0  # the first table carries it
        m.submodules.power = power = self.power
        m.d.comb += [
            power.exponent.eq(add_tree(m, [*addends, self.norm], width)),
            power.scale.eq(number.max_shift - self.shift),
            self.value.eq(register(m, power.value)),
        ]
        return m


class FoldedEnsemble(wiring.Component):
    """`Ensemble`'s streams at one sample a cycle, with a comparator for each member.

    The sample moves along a chain of registers, past four kernels at each, while its member's sum
    moves beside it. So no wire is long and nothing has a large fan-out. The chain never stalls:
    a sample is taken only when the output buffer has a place for its result.
    """

    i: stream.Interface
    o: stream.Interface
    idle: Signal

    def __init__(
        self, config: CoreConfig, constants: Constants, *, with_sums: bool = False
    ) -> None:
        config.check_fits(constants)
        self.config = config
        self.constants = constants
        self.with_sums = with_sums
        number = config.number
        self.squares = Squares(number.features, number.feature_bits)
        self.kernels = [
            [FoldedKernel(number, member, term) for term in range(len(member))]
            for member in constants.members
        ]
        self.norm_latency = self.squares.latency + 1 + tree_depth(number.features)
        groups = sum(-(-len(member) // GROUP) for member in constants.members)
        group_latency = self.kernels[0][0].latency + tree_depth(GROUP)
        self.latency = self.norm_latency + groups + group_latency + 3
        self.capacity = 1 << (self.latency + 8).bit_length()
        """The most samples that can be inside at once."""
        super().__init__(
            {
                "i": In(stream.Signature(sample_layout(number))),
                "o": Out(stream.Signature(result_layout(config, with_sums))),
                "idle": Out(1),
            }
        )

    def latency_for(self, sizes: list[int]) -> int:
        """The cycles from taking a sample to offering its result, through the output buffer."""
        return self.latency + BUFFER_CYCLES

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        result = self.classify(m, register(m, self.i.payload))

        depth = self.capacity
        m.submodules.results = results = SyncFIFOBuffered(width=len(result), depth=depth + 1)
        taken, given = self.i.valid & self.i.ready, self.o.valid & self.o.ready
        entered, left = delay_valid(m, taken, 1), delay_valid(m, given, 1)
        in_flight = Signal(range(depth + 1))
        m.d.sync += [
            in_flight.eq(in_flight + Cat(entered ^ left, left & ~entered).as_signed()),
            self.i.ready.eq(in_flight < depth - 3),  # this decision is three cycles old
        ]
        m.d.comb += [
            results.w_data.eq(result),
            results.w_en.eq(delay_valid(m, entered, self.latency - 1)),
            self.o.payload.eq(results.r_data),
            self.o.valid.eq(results.r_rdy),
            results.r_en.eq(self.o.ready),
            self.idle.eq(~entered & (in_flight == 0)),
        ]
        return m

    def classify(self, m: Module, sample: Value) -> Value:
        """The result for `sample`, `latency` − 1 cycles later."""
        number = self.config.number
        m.submodules.squares = squares = self.squares
        for feature, root in enumerate(squares.i):
            m.d.comb += root.eq(sample.word_select(feature, number.feature_bits))
        norm = add_tree(m, [register(m, square) for square in squares.o], number.exponent_bits)
        sample = delay(m, sample, self.norm_latency - 1)

        totals = []  # each with the number of groups before its end
        groups = 0
        for index, (member, kernels) in enumerate(
            zip(self.constants.members, self.kernels, strict=True)
        ):
            total: Value = Const(0)
            for start in range(0, len(member), GROUP):
                sample, norm = register(m, sample), register(m, norm)
                terms: list[Value] = []
                for term, kernel in enumerate(kernels[start : start + GROUP], start):
                    m.submodules[f"kernel_{index}_{term}"] = kernel
                    m.d.comb += [kernel.sample.eq(sample), kernel.norm.eq(norm)]
                    terms.append(kernel.value)
                part = signed_sum(m, terms, member.signs[start : start + GROUP].tolist())
                total = register(m, total + part, signed(self.config.sum_bits))
                groups += 1
            totals.append((total, groups))

        result = Signal(result_layout(self.config, self.with_sums))
        for index, (member, (total, end)) in enumerate(
            zip(self.constants.members, totals, strict=True)
        ):
            wait = groups - end + 2
            m.d.comb += result.mask[index].eq(delay(m, total > member.threshold, wait))
            if self.with_sums:
                m.d.comb += result.sums[index].eq(delay(m, total, wait))
        return result.as_value()


def signed_sum(m: Module, values: list[Value], signs: list[int]) -> Value:
    """Σ sign·value for up to `GROUP` values, `tree_depth(GROUP)` cycles later."""
    entries = list(zip(values, signs, strict=True))
    for _ in range(tree_depth(GROUP)):
        # A pair is summed relative to its first sign, so a minus costs no negation.
        pairs = [entries[index : index + 2] for index in range(0, len(entries), 2)]
        entries = []
        for (first, sign), *others in pairs:
            for second, other_sign in others:
                first = first + second if other_sign == sign else first - second
            entries.append((register(m, first), sign))
    ((total, sign),) = entries
    return total if sign > 0 else -total
