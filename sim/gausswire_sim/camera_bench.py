"""The camera build's gateware, with the plain ports that the shim drives."""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gausswire_hdl.camera.camera import Camera
from gausswire_hdl.link import SerialDevice
from gausswire_hdl.spec.camera import CameraSettings
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants


class CameraBench(wiring.Component):
    """SIOD stays low, so the sensor acknowledges every write."""

    rx: Signal
    tx: Signal
    pclk: Signal
    sensor_pins: Signal
    triggered: Signal

    def __init__(
        self, config: CoreConfig, constants: Constants | None, settings: CameraSettings
    ) -> None:
        self.camera = Camera(config, settings)
        self.device = SerialDevice(config, constants, self.camera)
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "pclk": In(1),
                "sensor_pins": In(10),
                "triggered": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sensor = ClockDomain(reset_less=True)
        m.submodules.device = self.device
        pins = self.camera.pins
        m.d.comb += [
            ClockSignal("sensor").eq(self.pclk),
            Cat(pins.data, pins.href, pins.vsync).eq(self.sensor_pins),
            pins.siod.eq(0),
            self.device.rx.eq(self.rx),
            self.tx.eq(self.device.tx),
            self.triggered.eq(pins.triggered),
        ]
        return m
