"""Masks from a table, for a chip whose comparators cannot keep up with the sensor."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib.wiring import connect, flipped

from ..pipeline import register
from .classifier import PixelClassifier
from .filler import TableFiller
from .table import ColourTables


class TableClassifier(PixelClassifier):
    """The link's core fills the spare table after each load. Otherwise a preview may use that."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.tables = tables = ColourTables()
        m.submodules.filler = filler = TableFiller()
        connect(m, filler.colours, flipped(self.colours))
        connect(m, flipped(self.masks), filler.masks)
        self.wait_for_swap(m, filler.finished)
        is_spare_needed = filler.start | filler.busy | filler.finished | self.is_ready
        m.d.comb += [
            filler.start.eq(self.new_model),
            self.is_filling.eq(filler.busy),
            self.o.eq(self.i),
            tables.colour.eq(self.i.colour),
            self.mask.eq(tables.mask),
            tables.swap.eq(self.swap),
            tables.back.eq(Mux(filler.busy, filler.access, self.access)),
            self.stored.eq(tables.back_data),
            self.has_memory.eq(register(m, ~is_spare_needed)),
        ]
        return m
