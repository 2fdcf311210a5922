"""An OV7670 on two PMOD connectors. docs/camera.md has the wiring."""

from typing import Any

from amaranth import ClockDomain, ClockSignal, Module
from amaranth.build import Attrs, Clock, Pins, Resource, Subsignal
from amaranth.lib import io

from gausswire_hdl.camera.camera import Camera

PIXEL_CLOCK_HZ = 24_000_000
DATA_PINS = "1 2 3 4 7 8 9 10"
CONTROL_PINS = {
    "pclk": 1,
    "href": 2,
    "vsync": 3,
    "xclk": 4,
    "sioc": 7,
    "siod": 8,
    "triggered": 9,
    "wire": 10,
}


def connect_camera(m: Module, platform: Any, connectors: tuple[int, int], camera: Camera) -> None:
    data, control = (("pmod", number) for number in connectors)
    extras = {"pclk": [Clock(PIXEL_CLOCK_HZ)], "siod": [Attrs(PULLUP=1)]}
    signals = [
        Subsignal(name, Pins(str(pin), conn=control), *extras.get(name, []))
        for name, pin in CONTROL_PINS.items()
    ]
    data_signal = Subsignal("data", Pins(DATA_PINS, conn=data))
    platform.add_resources([Resource("camera", 0, data_signal, *signals)])
    ports = platform.request("camera", dir="-")

    def buffer(direction: str, port: Any) -> Any:
        m.submodules += (made := io.Buffer(io.Direction(direction), port))
        return made

    m.domains.sensor = ClockDomain(reset_less=True)
    pins, siod = camera.pins, buffer("io", ports.siod)
    m.d.comb += [
        ClockSignal("sensor").eq(buffer("i", ports.pclk).i),
        pins.vsync.eq(buffer("i", ports.vsync).i),
        pins.href.eq(buffer("i", ports.href).i),
        pins.data.eq(buffer("i", ports.data).i),
        buffer("o", ports.xclk).o.eq(pins.xclk),
        buffer("o", ports.sioc).o.eq(pins.sioc),
        siod.oe.eq(pins.siod_low),
        siod.o.eq(0),
        pins.siod.eq(siod.i),
        buffer("o", ports.triggered).o.eq(pins.triggered),
        buffer("o", ports.wire).o.eq(pins.wire),
        buffer("o", platform.request("led_g", dir="-")).o.eq(pins.triggered),
    ]
