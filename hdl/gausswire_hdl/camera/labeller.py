"""Connected parts in one pass: each run joins the blobs that it touches on the line above."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..arithmetic.product import Product
from ..pipeline import delay_valid, register
from ..spec.camera import CLASS_BITS, COORDINATE_BITS, SMALL_BLOB_BITS, CameraSettings
from .speckle import RUN

SLOT_BITS = 8
RUNS_KEPT = 256
"""Of the line above and of this one together."""


def entry_layout(settings: CameraSettings) -> data.StructLayout:
    """A blob so far; or, once `is_gone`, the slot of the blob that it became part of."""
    area, width, height = settings.pixels, settings.width, settings.height
    return data.StructLayout(
        {
            "code": CLASS_BITS,
            "pixels": range(area + 1),
            "sum_x": range(area * width // 2),
            "sum_y": range(area * height // 2),
            **dict.fromkeys(("left", "right"), range(width)),
            **dict.fromkeys(("top", "bottom"), range(height)),
            "is_gone": 1,
            "parent": SLOT_BITS,
        }
    )


class Labeller(wiring.Component):
    """Gathers a frame's runs into a table of blobs, in about 10 cycles a gap and 22 a run.

    Slots are used in turn. After the last, a slot is used again once its blob has been merged and
    no run refers to it. With half the slots in use, a small finished blob also gives way.

    Ports
    -----
    i : In; the runs. After `restart`, the first is the top line's first
    is_idle : Out; no run is being worked on
    has_dropped : Out; a small blob gave way
    has_failed : Out; there was no room, so the table is wrong and runs are thrown away
    slots_used : Out; those from this one on hold nothing
    is_lent, slot, remove : In; while lent, `entry` follows `slot` by a cycle, and can be removed
    """

    i: stream.Interface
    restart: Signal
    is_idle: Signal
    has_dropped: Signal
    has_failed: Signal
    slots_used: Signal
    is_lent: Signal
    slot: Signal
    remove: Signal
    entry: data.View

    def __init__(self, settings: CameraSettings) -> None:
        self.layout = entry_layout(settings)
        super().__init__(
            {
                "i": In(stream.Signature(RUN)),
                "restart": In(1),
                "is_idle": Out(1),
                "has_dropped": Out(1),
                "has_failed": Out(1),
                "slots_used": Out(SLOT_BITS + 1),
                "is_lent": In(1),
                "slot": In(SLOT_BITS),
                "remove": In(1),
                "entry": Out(self.layout),
            }
        )

    def measure(self, m: Module, first: Signal, line: Signal) -> tuple[dict[str, Value], int]:
        """The run as a blob of its own, and the cycles that that takes."""
        last = self.i.p.last
        length = register(m, register(m, last + 1, COORDINATE_BITS) - first, COORDINATE_BITS)
        m.submodules.columns = columns = Product()
        m.submodules.lines = lines = Product()
        m.d.comb += [
            Cat(columns.first, lines.first).eq(Cat(length, Signal(16 - len(length))).replicate(2)),
            columns.second.eq(register(m, first + last)),
            lines.second.eq(line),
        ]
        sums = {"pixels": length, "sum_x": columns.o[1:], "sum_y": lines.o}
        return {**sums, "left": first, "right": last, "top": line}, 2 + Product.latency

    def accumulate(
        self, m: Module, run: dict[str, Value], begin: Value, join: Value
    ) -> dict[str, Signal]:
        """The run's own figures after `begin`, with each blob that is read added after `join`."""
        entry = self.entry
        total = {name: Signal.like(entry[name], name=name, reset_less=True) for name in run}
        reaches_further = {
            "left": register(m, entry.left < total["left"]),
            "top": register(m, entry.top < total["top"]),
            "right": register(m, entry.right > total["right"]),
        }
        for name, figure in total.items():
            joined = entry[name] if name in reaches_further else figure + entry[name]
            with m.If(begin | join & reaches_further.get(name, 1)):
                m.d.sync += figure.eq(Mux(begin, run[name], joined))
        return total

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        run, entry, attrs = self.i.payload, self.entry, {"no_rw_check": "1", "ram_style": "block"}
        kept_run = data.StructLayout({"run": RUN, "slot": SLOT_BITS})
        m.submodules.blobs = blobs = Memory(
            shape=self.layout, depth=1 << SLOT_BITS, init=[], attrs=attrs
        )
        m.submodules.runs = runs = Memory(shape=kept_run, depth=RUNS_KEPT, init=[], attrs=attrs)
        read_blob, write_blob = blobs.read_port(), blobs.write_port()
        read_run, write_run = runs.read_port(), runs.write_port()
        above = read_run.data

        first, line = Signal(COORDINATE_BITS), Signal.like(entry.top)
        slot, blob, has_blob, has_line_above = (
            Signal(SLOT_BITS),
            Signal(SLOT_BITS),
            Signal(),
            Signal(),
        )
        next_free, laps, live = Signal(SLOT_BITS), Signal(3), Signal(SLOT_BITS + 1)
        has_wrapped, has_searched_all = Signal(), laps[-1]
        begin, join, merge, is_diagonal = Signal(), Signal(), Signal(), Signal()
        figures, measuring_cycles = self.measure(m, first, line)
        total = self.accumulate(m, figures, begin, join)
        m.d.comb += [
            read_blob.addr.eq(Mux(self.is_lent, self.slot, slot)),
            entry.eq(read_blob.data),
            write_blob.addr.eq(read_blob.addr),
            *(write_blob.data[name].eq(figure) for name, figure in total.items()),
            write_blob.data.code.eq(run.code),
            write_blob.data.bottom.eq(line),
            write_blob.data.is_gone.eq(merge | self.is_lent),
            write_blob.data.parent.eq(blob),
            write_blob.en.eq(merge | self.remove),
            write_run.data.eq(Cat(run, blob)),
            self.slots_used.eq(Cat(next_free, has_wrapped)),
        ]

        has_class = register(m, run.code != 0)
        is_same_class = register(m, above.run.code == run.code) & has_class
        ends_before = register(m, above.run.last < run.last)
        ends_level = register(m, above.run.last == run.last)
        is_gone, is_joined = register(m, entry.is_gone), register(m, has_blob & (slot == blob))
        is_old = register(m, (line - entry.bottom)[1 : len(line)].any())
        gives_way = register(m, live[-2:].any() & ~entry.pixels[SMALL_BLOB_BITS:].any())
        is_ring_full = register(m, (write_run.addr + 1)[:-1] == read_run.addr)

        m.d.sync += [join.eq(0), merge.eq(0)]
        started, is_measured = Signal(), Signal()
        m.d.comb += is_measured.eq(delay_valid(m, started & (run.code != 0), measuring_cycles - 1))
        m.d.sync += begin.eq(is_measured)

        def take_next_free() -> None:
            following = next_free + 1
            m.d.sync += [slot.eq(next_free), next_free.eq(following)]
            with m.If(following[-1]):
                m.d.sync += [has_wrapped.eq(1), laps.eq(Cat(1, laps))]

        with m.FSM() as fsm:
            with m.State("Wait"), m.If(self.i.valid):
                m.d.comb += started.eq(1)
                m.d.sync += [has_blob.eq(0), is_diagonal.eq(0), laps.eq(0)]
                m.next = "Measure"
            with m.State("Measure"), m.If(~has_class | is_measured):
                m.next = "Keep the run"
                with m.If(~self.has_failed):
                    m.next = "Find a slot"
                    with m.If(has_line_above):
                        m.next = "Compare"
            with m.State("Read above"):
                m.next = "Compare"
            with m.State("Compare"):
                m.d.sync += slot.eq(above.slot)
                m.next = "Decide"
            with m.State("Decide"):
                m.next = "Move along"
                with m.If(is_same_class):
                    m.next = "Examine"
            with m.State("Read the parent"):
                m.next = "Examine"
            with m.State("Examine"):
                m.next = "Follow"
            with m.State("Follow"):
                m.next = "Move along"
                with m.If(is_gone):
                    m.d.sync += slot.eq(entry.parent)
                    m.next = "Read the parent"
                with m.Elif(~has_blob):
                    m.d.sync += [join.eq(1), blob.eq(slot), has_blob.eq(1)]
                with m.Elif(~is_joined):
                    m.d.sync += [join.eq(1), merge.eq(1)]
            with m.State("Move along"):
                # Where both lines change at one column, the next run above touches by its corner.
                # The run before that one then touches our next, so the walk steps back.
                m.next = "Find a slot"
                with m.If(is_diagonal | ends_before | ends_level):
                    m.d.sync += read_run.addr.eq(read_run.addr + Cat(1, is_diagonal).as_signed())
                with m.If(~is_diagonal & (ends_before | ends_level & ~run.ends_line)):
                    m.d.sync += is_diagonal.eq(ends_level)
                    m.next = "Read above"
            with m.State("Find a slot"):
                with m.If(~has_class):
                    m.next = "Keep the run"
                with m.Elif(has_blob):
                    m.d.sync += slot.eq(blob)
                    m.next = "Write the blob"
                with m.Elif(has_searched_all):
                    m.d.sync += self.has_failed.eq(1)
                    m.next = "Keep the run"
                with m.Else():
                    take_next_free()
                    m.next = "Write the blob"
                    with m.If(has_wrapped):
                        m.next = "Read the slot"
            with m.State("Read the slot"):
                m.next = "Examine the slot"
            with m.State("Examine the slot"):
                m.next = "Try the slot"
            with m.State("Try the slot"):
                m.next = "Find a slot"
                with m.If(is_old & (is_gone | gives_way)):
                    m.d.sync += self.has_dropped.eq(self.has_dropped | ~is_gone)
                    m.d.sync += has_blob.eq(~is_gone)  # which leaves `live` as it is
                    m.next = "Write the blob"
            with m.State("Write the blob"):
                m.d.comb += write_blob.en.eq(1)
                m.d.sync += blob.eq(slot)
                m.next = "Keep the run"
            with m.State("Keep the run"):
                m.d.comb += [write_run.en.eq(1), self.i.ready.eq(1)]
                m.d.sync += [write_run.addr.eq(write_run.addr + 1), first.eq(run.last + 1)]
                with m.If(is_ring_full):
                    m.d.sync += self.has_failed.eq(1)
                with m.If(run.ends_line):
                    m.d.sync += [first.eq(0), line.eq(line + 1), has_line_above.eq(1)]
                m.next = "Wait"

        with m.If(merge | fsm.ongoing("Write the blob") & ~has_blob):
            m.d.sync += live.eq(live + Cat(1, merge).as_signed())
        m.d.comb += self.is_idle.eq(fsm.ongoing("Wait") & ~self.i.valid)
        with m.If(self.restart):
            of_the_frame = first, line, has_line_above, next_free, has_wrapped, live
            places = read_run.addr, write_run.addr
            m.d.sync += Cat(*of_the_frame, *places, self.has_dropped, self.has_failed).eq(0)
        return m
