"""A simulated OV7670, on its own clock, playing pictures into the camera build's pins."""

from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_double, c_uint64, c_void_p
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec import records
from gausswire_hdl.spec.camera import BLANK_COLUMNS, WIRE_BAUD, CameraSettings, to_rgb565
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants
from gausswire_hdl.spec.sensor import COM8, WATCHED, SensorSettings

from .compiler import compile_component
from .pins import PinChip

Signals = NDArray[np.uint16]
"""The sensor's pins at each rising edge of PCLK: the data, then HREF, then VSYNC."""

HREF, VSYNC = 1 << 8, 1 << 9
SYNC_LINES, LINES_BEFORE, LINES_AFTER = 3, 17, 10
PCLK_HZ = 23_990_400
"""Exactly 30 frames a second. It is no simple fraction of our clock, so their edges drift."""
NOMINAL = SensorSettings(exposure=240, gain=0, red=64, green=64, blue=64)
"""Under these, and a light of 1, the sensor gives a scene's own colours."""


class WireByte(NamedTuple):
    value: int
    seconds_after_a_pixel: float
    """From the sensor's latest pixel to this byte's start bit."""


def frame_signals(rgb: NDArray[np.uint8]) -> Signals:
    """One frame with the OV7670's VGA timing, up to and including the VSYNC that ends it."""
    height, width, _ = rgb.shape
    lines = LINES_BEFORE + height + LINES_AFTER + SYNC_LINES
    pins = np.zeros((lines, 2 * (width + BLANK_COLUMNS)), np.uint16)
    octets = np.ascontiguousarray(to_rgb565(rgb), ">u2").view(np.uint8)
    pins[LINES_BEFORE : LINES_BEFORE + height, : 2 * width] = octets.astype(np.uint16) | HREF
    pins[-SYNC_LINES:] = VSYNC
    return pins.ravel()


def brightness(settings: SensorSettings) -> NDArray[np.float64]:
    """Each channel's factor, against that of `NOMINAL`."""
    gain = (1 + (settings.gain & 15) / 16) * 2 ** (settings.gain >> 4).bit_count()
    channels = np.array([settings.red, settings.green, settings.blue]) / NOMINAL.green
    return settings.exposure / NOMINAL.exposure * gain * channels


class CameraChip(PinChip):
    """The camera build. `frames` gives each frame as it is needed; when it ends, PCLK stops.

    A frame is its `Signals`, or a scene in RGB. The sensor exposes a scene by its registers and by
    `light`. While automatic, it makes up for that light at once, and gives the scene as it is.
    """

    def __init__(
        self,
        config: CoreConfig,
        constants: Constants | None,
        settings: CameraSettings,
        frames: Iterator[NDArray],
        pclk_hz: float = PCLK_HZ,
    ) -> None:
        def make() -> object:
            from .camera_bench import CameraBench

            return CameraBench(config, constants, settings)

        flags = "-O2", "-DCAMERA", f"-DMONITOR={int(settings.monitor)}"
        identity = config, settings, constants and records.records(constants, config)
        super().__init__(compile_component("pins.cc", identity, make, flags=flags), config)
        for name in ("signals_left", "sensor_registers", "wire_edge_words"):
            getattr(self.library, name).restype = c_uint64
        self.library.wire_edges.restype = POINTER(c_uint64)
        self.light = 1.0
        self.pclk_hz = pclk_hz
        self.library.triggered.restype = c_bool
        self.frames = frames
        self._playing: Signals = np.zeros(0, np.uint16)

    @property
    def triggered(self) -> bool:
        """The level of the trigger pin and the LED."""
        return self.library.triggered(self.handle)

    @property
    def registers(self) -> dict[int, int]:
        values = self.library.sensor_registers(self.handle).to_bytes(len(WATCHED), "little")
        return dict(zip(WATCHED, values, strict=True))

    def _choose_exposure(self) -> None:
        chosen = dict(replace(NOMINAL, exposure=round(NOMINAL.exposure / self.light)).steps)
        values = int.from_bytes(bytes(chosen[register] for register in WATCHED), "little")
        self.library.choose_registers(self.handle, c_uint64(values))

    def _exposed(self, frame: NDArray) -> Signals:
        if frame.ndim == 1:
            return frame
        if self.registers[COM8] & 7 != 7:
            factors = self.light * brightness(SensorSettings.from_registers(self.registers))
            frame = np.rint(np.minimum(frame * factors, 255)).astype(np.uint8)
        return frame_signals(frame)

    def wire_bytes(self) -> list[WireByte]:
        """All that has left the microcontroller's wire, as a UART would receive it."""
        if not (words := self.library.wire_edge_words(self.handle)):
            return []
        recorded = np.ctypeslib.as_array(self.library.wire_edges(self.handle), (words,))
        edges, last_pixels = recorded.reshape(-1, 2).T / self.config.clock_hz
        received, edge = [], 0
        while edge < len(edges):
            passed = np.searchsorted(edges, edges[edge] + (np.arange(10) + 0.5) / WIRE_BAUD)
            if passed[-1] % 2:  # its stop bit has not come yet
                break
            value = np.packbits(passed[1:9] % 2 == 0, bitorder="little").item()
            received.append(WireByte(value, edges[edge] - last_pixels[edge]))
            edge = passed[-1]
        return received

    def record_dvi(self, seconds: float) -> NDArray[np.uint8]:
        """An array that fills as time passes, with two bits of each of the four lanes in a byte."""
        from gausswire_hdl.video_out.dvi import BITS_HZ

        self._dvi = np.zeros(round(seconds * BITS_HZ / 5) * 5, np.uint8)
        place, period = self._dvi.ctypes.data_as(c_void_p), self.config.clock_hz / BITS_HZ
        self.library.record_dvi(self.handle, place, c_uint64(len(self._dvi)), c_double(period))
        return self._dvi

    def run(self, offered: bytes, baud: float, seconds: float) -> tuple[int, bytes]:
        self._choose_exposure()
        left = self.library.signals_left(self.handle)
        if (
            left <= seconds * self.pclk_hz + 1
            and (following := next(self.frames, None)) is not None
        ):
            self._playing = np.concatenate(
                [self._playing[len(self._playing) - left :], self._exposed(following)]
            )
            self.library.play(
                self.handle,
                self._playing.ctypes.data_as(c_void_p),
                c_uint64(len(self._playing)),
                c_double(self.config.clock_hz / self.pclk_hz),
            )
        return super().run(offered, baud, seconds)
