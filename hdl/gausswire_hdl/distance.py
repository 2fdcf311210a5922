"""The first half of a kernel evaluation: a sample's squared distance from a support vector."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .pipeline import add_tree, delay, delay_valid, multiply, multiply_depth, register, tree_depth
from .spec.number import NumberFormat

MULTIPLIER_BITS = 16


def sample_layout(number: NumberFormat) -> data.ArrayLayout:
    return data.ArrayLayout(number.feature_bits, number.features)


class Squares(wiring.Component):
    """o[n] = i[n]², `latency` cycles later.

    A platform with a `get_squares` method supplies its own primitives; this is the portable form.
    """

    i: Any
    o: Any

    def __init__(self, count: int, bits: int) -> None:
        self.count = count
        self.bits = bits
        self.tail_bits = max(bits - MULTIPLIER_BITS, 0)
        self.latency = (
            3 + multiply_depth(self.tail_bits) if self.tail_bits else 2 if bits <= 8 else 3
        )
        super().__init__({"i": In(bits).array(count), "o": Out(2 * bits).array(count)})

    def elaborate(self, platform: Any) -> Module:
        if self.tail_bits:
            return self.in_two_parts()
        if hasattr(platform, "get_squares"):
            return platform.get_squares(self)
        m = Module()
        for root, square in zip(self.i, self.o, strict=True):
            held = register(m, root)
            # `synth_ice40 -dsp` miscompiles a product followed by registers that have no reset.
            m.d.comb += square.eq(delay_valid(m, held * held, self.latency - 1))
        return m

    def in_two_parts(self) -> Module:
        """(2ᵗh + l)² = 2²ᵗh² + (2ᵗ⁺¹h + l)·l, which takes one multiplier block and not four."""
        m, split = Module(), self.tail_bits
        m.submodules.heads = heads = Squares(self.count, MULTIPLIER_BITS)
        for root, square, head, head_square in zip(self.i, self.o, heads.i, heads.o, strict=True):
            held = register(m, root)
            rest = register(m, multiply(m, Cat(held[:split], Const(0), held[split:]), held[:split]))
            high = delay(m, head_square, self.latency - 1 - heads.latency)
            m.d.comb += [head.eq(root[split:]), square.eq(register(m, rest + (high << 2 * split)))]
        return m


class Distance(wiring.Component):
    """exponent = ‖sample − vector‖² + bias, exactly. One a cycle, `latency` cycles later."""

    sample: Any
    vector: Any
    bias: Signal
    exponent: Signal

    def __init__(self, number: NumberFormat) -> None:
        self.number = number
        self.squares = Squares(number.features, number.feature_bits)
        self.latency = 1 + self.squares.latency + tree_depth(number.features + 1)
        super().__init__(
            {
                "sample": In(sample_layout(number)),
                "vector": In(sample_layout(number)),
                "bias": In(number.bias_bits),
                "exponent": Out(number.exponent_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.squares = squares = self.squares
        for index, root in enumerate(squares.i):
            # x + ~s is x − s − 1, with a carry when x > s. One cell a bit then gives |x − s|.
            offset = register(m, self.sample[index] + ~self.vector[index])
            m.d.comb += root.eq(Mux(offset[-1], offset[:-1] + 1, ~offset[:-1]))
        bias = delay(m, self.bias, 1 + squares.latency)
        m.d.comb += self.exponent.eq(add_tree(m, [*squares.o, bias], len(self.exponent)))
        return m
