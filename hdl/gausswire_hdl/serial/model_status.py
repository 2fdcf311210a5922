"""Which model a device holds."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.store import load_signature
from ..spec import records
from ..spec.config import CoreConfig

MODEL = data.StructLayout({"loaded": 1, "checksum": records.CHECKSUM_BITS})


class ModelStatus(wiring.Component):
    """Watches the records on `load`. From the first, there is no model until `commit`.

    `has_started` says that a START record has come since `clear`, so that the checksum is new.
    """

    load: stream.Interface
    clear: Signal
    commit: Signal
    has_started: Signal
    model: data.View

    def __init__(self, config: CoreConfig) -> None:
        super().__init__(
            {
                "load": In(load_signature(config)),
                "clear": In(1),
                "commit": In(1),
                "has_started": Out(1),
                "model": Out(MODEL),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        checksum = Signal.like(self.model.checksum, reset_less=True)
        m.d.comb += self.model.checksum.eq(checksum)
        with m.If(self.clear):
            m.d.sync += self.has_started.eq(0)
        with m.If(self.commit):
            m.d.sync += self.model.loaded.eq(1)
        with m.If(self.load.valid):
            m.d.sync += self.model.loaded.eq(0)
            with m.If(self.load.p.kind == records.Kind.START):
                m.d.sync += [checksum.eq(self.load.p.body), self.has_started.eq(1)]
        return m
