"""From each pixel's class to the runs that are left once speckle has been filtered out."""

import functools
import operator
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..pipeline import delay_valid, register
from ..spec.blobs import count_three, is_majority
from ..spec.camera import CLASS_BITS, CLASSES, COORDINATE_BITS

FILTERED = data.StructLayout({"code": CLASS_BITS, "ends_line": 1})
"""A pixel's class as in `spec.camera`, or, after a line's last pixel, its end."""
RUN = data.StructLayout({"last": COORDINATE_BITS, "code": CLASS_BITS, "ends_line": 1})
"""Pixels of one class, or of none, up to and including this column."""


class SpeckleFilter(wiring.Component):
    """The filter of `spec.blobs`, a line behind its input.

    Each line is followed by two steps of no class, which are its right margin and the next one's
    left, so its last pixel must be three cycles clear of the next. After `end`, a line of no class
    pushes the last one out, and then `finished` pulses.
    """

    i: stream.Interface
    end: Signal
    o: stream.Interface
    finished: Signal

    latency = 5

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(
            {
                "i": In(stream.Signature(CLASS_BITS, always_ready=True)),
                "end": In(1),
                "o": Out(stream.Signature(FILTERED, always_ready=True)),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        column, is_first_line = Signal(COORDINATE_BITS), Signal(init=1)
        at_start, at_margin, at_line_end = Signal(init=1), Signal(), Signal()
        is_flushing, is_last_line = Signal(), Signal()
        step = self.i.valid | at_margin | at_line_end | is_flushing
        m.d.sync += [at_margin.eq(step & (column == self.width - 1)), at_line_end.eq(at_margin)]
        with m.If(self.end):
            m.d.sync += is_flushing.eq(1)
        with m.If(at_line_end):
            m.d.sync += [column.eq(0), at_start.eq(1), is_first_line.eq(is_last_line)]
            with m.If(is_last_line):
                m.d.sync += [is_flushing.eq(0), is_last_line.eq(0)]
        with m.Elif(step):
            m.d.sync += [column.eq(column + 1), at_start.eq(0)]
            with m.If(at_start):  # a broken frame's last line is made whole first
                m.d.sync += is_last_line.eq(is_flushing)

        filtered = self.filter(m, column, step, Mux(self.i.valid, self.i.payload, 0))
        m.d.comb += [
            self.o.valid.eq(delay_valid(m, step & ~at_start & ~is_first_line, self.latency)),
            self.o.p.ends_line.eq(delay_valid(m, at_line_end, self.latency)),
            self.o.p.code.eq(filtered),
            self.finished.eq(delay_valid(m, at_line_end & is_last_line, self.latency + 1)),
        ]
        return m

    def filter(self, m: Module, column: Signal, step: Any, code: Any) -> Signal:
        """The filtered class of the pixel above and to the left, `latency` cycles after a step."""
        attrs = {"no_rw_check": "1", "ram_style": "block"}
        lines = Memory(shape=2 * CLASS_BITS, depth=1 << COORDINATE_BITS, init=[], attrs=attrs)
        m.submodules.lines = lines
        read, write = lines.read_port(), lines.write_port()
        codes = read.data[CLASS_BITS:], read.data[:CLASS_BITS], register(m, code)
        m.d.comb += [
            read.addr.eq(column),
            write.addr.eq(register(m, column)),
            write.data.eq(Cat(codes[2], codes[1])),
            write.en.eq(delay_valid(m, step, 1)),
        ]
        one_hot = [register(m, Cat(each == n + 1 for n in range(CLASSES))) for each in codes]
        counts = [Signal(2 * CLASSES, name="count", reset_less=True) for _ in range(3)]
        with m.If(delay_valid(m, write.en, 1)):
            m.d.sync += Cat(counts).eq(Cat(*count_three(*one_hot), counts[:2]))
        winner = register(m, is_majority(*((each[:CLASSES], each[CLASSES:]) for each in counts)))
        numbered = (Mux(is_class, n + 1, 0) for n, is_class in enumerate(winner))
        return register(m, functools.reduce(operator.or_, numbered), CLASS_BITS)


class RunEncoder(wiring.Component):
    """A run for each stretch of one class on a line, those of no class included, a cycle later."""

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(FILTERED, always_ready=True)),
                "o": Out(stream.Signature(RUN, always_ready=True)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        run, at_start = self.o.payload, Signal(init=1)
        last, code = Signal.like(run.last), Signal.like(run.code)
        has_changed = self.i.p.ends_line | (self.i.p.code != code)
        m.d.sync += [
            self.o.valid.eq(self.i.valid & has_changed & ~at_start),
            run.eq(Cat(last, code, self.i.p.ends_line)),
        ]
        with m.If(self.i.valid):
            m.d.sync += [
                last.eq(Mux(at_start, 0, last + 1)),
                code.eq(self.i.p.code),
                at_start.eq(self.i.p.ends_line),
            ]
        return m
