"""What gives each of the sensor's pixels its mask: the ports that both kinds have."""

from amaranth import Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.store import load_signature
from ..spec.config import CoreConfig
from .capture import EVENT
from .table import ACCESS, ColourTables


class PixelClassifier(wiring.Component):
    """Every event on `i` comes out on `o`, three or more cycles apart, and its `mask` follows.

    Ports
    -----
    mask : Out; `latency` cycles after its event on `o`
    load, new_model : In; a model's records, and a pulse once they have been found good
    is_ready, swap : Out and In; that model is waiting, and takes over from the next event
    is_filling, colours, masks : the link's core is being borrowed, and its streams
    access, stored : In and Out; 64 KiB for a preview, with the same latency, while `has_memory`
    """

    i: data.View
    o: data.View
    mask: Signal
    load: stream.Interface
    new_model: Signal
    is_ready: Signal
    swap: Signal
    is_filling: Signal
    colours: stream.Interface
    masks: stream.Interface
    access: data.View
    stored: Signal
    has_memory: Signal

    latency = ColourTables.latency

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__(
            {
                "i": In(EVENT),
                "o": Out(EVENT),
                "mask": Out(8),
                "load": In(load_signature(config)),
                "new_model": In(1),
                "is_ready": Out(1),
                "swap": In(1),
                "is_filling": Out(1),
                "colours": Out(stream.Signature(24)),
                "masks": In(stream.Signature(8, always_ready=True)),
                "access": In(ACCESS),
                "stored": Out(8),
                "has_memory": Out(1),
            }
        )

    def wait_for_swap(self, m: Module, is_prepared: Value) -> None:
        # A load under way has already changed the checksum, so it calls a waiting swap off.
        is_waiting = Signal()
        with m.If(is_prepared):
            m.d.sync += is_waiting.eq(1)
        with m.If(self.swap | self.load.valid):
            m.d.sync += is_waiting.eq(0)
        m.d.comb += self.is_ready.eq(is_waiting & ~self.load.valid)
