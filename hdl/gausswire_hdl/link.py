"""A whole device: UART → frames → commands → ensemble → frames → UART."""

from typing import Any, cast

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out, connect, flipped

from .camera.camera import Camera
from .commands import Commands, divisor_bits
from .ensemble import Ensemble
from .folded import FoldedEnsemble
from .frames import FrameDecoder, FrameEncoder, FrameMerger
from .spec import protocol
from .spec.config import CoreConfig
from .spec.constants import Constants
from .spec.errors import GausswireError
from .uart import Receiver, Transmitter

RECEIVE_BUFFER = 512
FOLDED_RECEIVE_BUFFER = 128
"""Small enough for LUT RAM, which meets a fast clock where block RAM does not."""


class ByteDevice(wiring.Component):
    """The protocol on byte streams. `divisor` offers a new bit time once its reply has left."""

    i: Any
    o: Any
    divisor: Any

    def __init__(
        self, config: CoreConfig, constants: Constants | None = None, camera: Camera | None = None
    ) -> None:
        if config.members > protocol.MASK_BITS:
            raise GausswireError(
                f"the serial protocol carries {protocol.MASK_BITS} members, not {config.members}; "
                "build a core of that many, and the driver will take a larger model in passes"
            )
        self.config = config
        self.constants = constants
        self.camera = camera
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "divisor": Out(stream.Signature(divisor_bits(config))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.decoder = decoder = FrameDecoder()
        m.submodules.commands = commands = Commands(self.config, self.constants)
        m.submodules.encoder = encoder = FrameEncoder()
        if self.config.folded and self.constants:
            m.submodules.ensemble = ensemble = FoldedEnsemble(self.config, self.constants)
        else:
            m.submodules.ensemble = ensemble = Ensemble(self.config, self.constants)
            connect(m, commands.load, ensemble.load)
            m.d.comb += ensemble.expect_more.eq(commands.expect_more & ~commands.hold)

        if self.camera:
            m.submodules.camera = camera = self.camera
            m.submodules.merger = merger = FrameMerger(3)
            camera.attach(m, commands, ensemble)
            for source, sink in zip(
                (commands.o, camera.reports, camera.rows), merger.i, strict=True
            ):
                connect(m, source, sink)
            connect(m, merger.o, encoder.i)
        else:
            connect(m, commands.samples, ensemble.i)
            connect(m, ensemble.o, commands.results)
            connect(m, commands.o, encoder.i)
            m.d.comb += commands.core_idle.eq(ensemble.idle)

        connect(m, flipped(self.i), decoder.i)
        connect(m, decoder.o, commands.i)
        connect(m, encoder.o, flipped(self.o))
        replied = encoder.idle & ~commands.o.valid
        m.d.comb += [
            self.divisor.payload.eq(commands.divisor.payload),
            self.divisor.valid.eq(commands.divisor.valid & replied),
            commands.divisor.ready.eq(self.divisor.ready & replied),
            # Nothing more may start until the rate has changed.
            encoder.wait.eq(commands.divisor.valid),
        ]
        return m


class SerialDevice(wiring.Component):
    """`ByteDevice` behind two UART pins. It starts at the base baud rate; a break restores that."""

    rx: Signal
    tx: Signal

    def __init__(
        self, config: CoreConfig, constants: Constants | None = None, camera: Camera | None = None
    ) -> None:
        self.config = config
        self.camera = camera
        self.device = ByteDevice(config, constants, camera)
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits, clock_hz = divisor_bits(self.config), self.config.clock_hz
        m.submodules.receiver = receiver = Receiver(bits, round(clock_hz * protocol.BREAK_SECONDS))
        # Holds the next request while a reply ends. A byte lost here fails its frame's CRC.
        depth = FOLDED_RECEIVE_BUFFER if self.config.folded else RECEIVE_BUFFER
        m.submodules.buffer = buffer = SyncFIFOBuffered(width=8, depth=depth + 1)
        m.submodules.device = device = self.device
        m.submodules.transmitter = transmitter = Transmitter(bits)
        connect(m, cast(Any, buffer.r_stream), device.i)
        connect(m, device.o, transmitter.i)

        divisor = Signal(bits, init=round(clock_hz / protocol.BASE_BAUD))
        m.d.comb += [
            receiver.line.eq(self.rx),
            buffer.w_data.eq(receiver.o.payload),
            buffer.w_en.eq(receiver.o.valid),
            self.tx.eq(transmitter.line),
            receiver.divisor.eq(divisor),
            transmitter.divisor.eq(divisor),
            device.divisor.ready.eq(transmitter.i.ready),
        ]
        with m.If(receiver.held_low):
            m.d.sync += divisor.eq(divisor.init)
        with m.Elif(device.divisor.valid & device.divisor.ready):
            m.d.sync += divisor.eq(device.divisor.payload)
        return m
