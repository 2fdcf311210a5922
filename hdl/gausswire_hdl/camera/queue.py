"""A queue in block RAM that takes little logic, for words that need not leave every cycle."""

from typing import Any

from amaranth import Module, Shape, Signal
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..pipeline import register


class Queue(wiring.Component):
    """Takes a word in any cycle, and gives one every other cycle at most.

    `level` is a cycle old. The writer must keep it below `depth`, which is a power of two.
    """

    i: stream.Interface
    o: stream.Interface
    level: Signal

    def __init__(self, shape: ShapeLike, depth: int) -> None:
        self.width, self.depth = Shape.cast(shape).width, depth
        super().__init__(
            {
                "i": In(stream.Signature(shape, always_ready=True)),
                "o": Out(stream.Signature(shape)),
                "level": Out(range(depth)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        attrs = {"no_rw_check": "1", "ram_style": "block"}
        m.submodules.memory = memory = Memory(
            shape=self.width, depth=self.depth, init=[], attrs=attrs
        )
        read, write = memory.read_port(), memory.write_port()
        is_taken = self.o.valid & self.o.ready
        m.d.comb += [
            write.data.eq(self.i.payload),
            write.en.eq(self.i.valid),
            self.o.payload.eq(read.data),
            self.level.eq(register(m, write.addr - read.addr)),
        ]
        with m.If(self.i.valid):
            m.d.sync += write.addr.eq(write.addr + 1)
        with m.If(is_taken):
            m.d.sync += read.addr.eq(read.addr + 1)
        m.d.sync += self.o.valid.eq((read.addr != write.addr) & ~is_taken)
        return m
