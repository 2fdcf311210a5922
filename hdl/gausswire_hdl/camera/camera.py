"""The camera's parts, joined to each other."""

from typing import Any, Protocol

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out, connect, flipped

from ..arithmetic.store import load_signature
from ..counters import Counters
from ..pipeline import delay_valid, register
from ..serial.frames import TOKEN
from ..spec import protocol, records
from ..spec.camera import WEIGHT_BITS, CameraSettings
from ..spec.config import CoreConfig
from .capture import Capture
from .filler import TableFiller
from .ov7670 import SensorSetup
from .reporter import Reporter
from .snapshot import Snapshot
from .table import ColourTables

PINS = wiring.Signature(
    {
        "vsync": In(1),
        "href": In(1),
        "data": In(8),
        "xclk": Out(1),
        "sioc": Out(1),
        "siod_low": Out(1),
        "siod": In(1),
        "triggered": Out(1),
    }
)


class Pins(Protocol):
    """The members of `PINS`, for type checkers."""

    vsync: Signal
    href: Signal
    data: Signal
    xclk: Signal
    sioc: Signal
    siod_low: Signal
    siod: Signal
    triggered: Signal


class Camera(wiring.Component):
    """sensor → colour table → counters → reports and the trigger pin.

    The table takes a pixel every cycle. The core fills the spare one after each load, and the two
    change places between frames. The sensor's PCLK must drive the domain `sensor`, and its XCLK is
    half of our clock.

    Ports
    -----
    pins : the sensor's, and the trigger
    load, checksum : In; a model's records as they go to the core, and its checksum
    new_model : In; pulses when the core holds all of it
    colours, masks : Out and In; to and from the core, while `filling`
    take_snapshot : In; a pulse
    reports, rows : Out; frames for the link
    """

    pins: Pins
    load: stream.Interface
    checksum: Signal
    new_model: Signal
    filling: Signal
    colours: stream.Interface
    masks: stream.Interface
    take_snapshot: Signal
    reports: stream.Interface
    rows: stream.Interface

    def __init__(self, config: CoreConfig, settings: CameraSettings) -> None:
        self.settings = settings
        super().__init__(
            {
                "pins": Out(PINS),
                "load": In(load_signature(config)),
                "checksum": In(records.CHECKSUM_BITS),
                "new_model": In(1),
                "filling": Out(1),
                "colours": Out(stream.Signature(24)),
                "masks": In(stream.Signature(8, always_ready=True)),
                "take_snapshot": In(1),
                "reports": Out(stream.Signature(TOKEN)),
                "rows": Out(stream.Signature(TOKEN)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.setup = setup = SensorSetup()
        m.submodules.capture = capture = Capture(self.settings)
        m.submodules.tables = tables = ColourTables()
        m.submodules.filler = filler = TableFiller()
        m.submodules.snapshot = snapshot = Snapshot(self.settings)
        m.submodules.reporter = reporter = Reporter(self.settings)
        counters = Counters(protocol.MASK_BITS, reporter.trigger.count_bits)
        m.submodules.counters = counters
        connect(m, reporter.o, flipped(self.reports))
        connect(m, snapshot.o, flipped(self.rows))
        connect(m, filler.colours, flipped(self.colours))
        connect(m, flipped(self.masks), filler.masks)
        m.d.sync += self.pins.xclk.eq(~self.pins.xclk)

        event = capture.event
        has_model, checksum = Signal(), Signal.like(self.checksum)
        was_set_up, pending, front = Signal(), Signal(), Signal()
        # A load under way has already changed the checksum, so it calls a waiting swap off.
        swap = event.end & pending & ~self.load.valid
        m.d.sync += filler.start.eq(self.new_model)
        with m.If(filler.finished):
            m.d.sync += pending.eq(1)
        with m.If(swap | self.load.valid):
            m.d.sync += pending.eq(0)
        with m.If(event.end):
            m.d.sync += was_set_up.eq(setup.done)

        m.d.comb += [
            self.filling.eq(filler.busy),
            snapshot.request.eq(self.take_snapshot),
            self.pins.sioc.eq(setup.clock),
            self.pins.siod_low.eq(setup.pull_low),
            setup.data.eq(self.pins.siod),
            Cat(capture.vsync, capture.href).eq(Cat(self.pins.vsync, self.pins.href)),
            capture.data.eq(self.pins.data),
            tables.colour.eq(event.colour),
            tables.swap.eq(swap),
            tables.back.eq(Mux(filler.busy, filler.access, snapshot.access)),
            counters.mask.eq(Mux(has_model, tables.mask, 0)),
            counters.valid.eq(delay_valid(m, event.pixel, tables.latency)),
            counters.clear.eq(delay_valid(m, event.end, tables.latency)),
            snapshot.event.eq(event),
            snapshot.event.good.eq(event.good & was_set_up),
            snapshot.allowed.eq(
                register(m, ~filler.start & ~filler.busy & ~filler.finished & ~pending)
            ),
            snapshot.stored.eq(tables.back_data),
            reporter.ended.eq(register(m, counters.clear)),
            reporter.counts.eq(counters.counts),
            reporter.good.eq(delay_valid(m, event.good & was_set_up, tables.latency + 1)),
            reporter.has_model.eq(has_model),
            reporter.checksum.eq(checksum),
            self.pins.triggered.eq(reporter.triggered),
        ]
        # The frame that has just ended is reported under the model that counted it.
        with m.If(delay_valid(m, swap, tables.latency + 1)):
            m.d.sync += [has_model.eq(1), checksum.eq(self.checksum), front.eq(~front)]
        self.hold_weights(m, reporter, front)
        return m

    def hold_weights(self, m: Module, reporter: Reporter, front: Signal) -> None:
        """Two sets of the trigger's weights, which change places as the tables do."""
        members = protocol.MASK_BITS
        m.submodules.weights = weights = Memory(
            shape=WEIGHT_BITS,
            depth=2 * members,
            init=[],
            attrs={"no_rw_check": "1", "ram_style": "block"},
        )
        read, write = weights.read_port(), weights.write_port()
        index, weighed_set = Signal(range(members)), Signal()
        arrived = self.load.valid & (self.load.p.kind == records.Kind.WEIGHT)
        with m.If(self.load.valid):
            m.d.sync += index.eq(Mux(arrived, index + 1, 0))
        with m.If(~reporter.busy):
            m.d.sync += weighed_set.eq(front)
        m.d.comb += [
            write.addr.eq(Cat(index, ~front)),
            write.data.eq(self.load.p.body),
            write.en.eq(arrived),
            read.addr.eq(Cat(reporter.trigger.member[: len(index)], weighed_set)),
            reporter.trigger.weight.eq(read.data),
        ]
