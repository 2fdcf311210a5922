"""A simulated OV7670, on its own clock, playing pictures into the camera build's pins."""

from collections.abc import Iterator
from ctypes import c_bool, c_double, c_uint64, c_void_p

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec import records
from gausswire_hdl.spec.camera import CameraSettings, to_rgb565
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants

from .compiler import compile_component
from .pins import PinChip

Signals = NDArray[np.uint16]
"""The sensor's pins at each rising edge of PCLK: the data, then HREF, then VSYNC."""

HREF, VSYNC = 1 << 8, 1 << 9
BLANK_COLUMNS = 144
SYNC_LINES, LINES_BEFORE, LINES_AFTER = 3, 17, 10
PCLK_HZ = 23_990_400
"""Exactly 30 frames a second. It is no simple fraction of our clock, so their edges drift."""


def frame_signals(rgb: NDArray[np.uint8]) -> Signals:
    """One frame with the OV7670's VGA timing, up to and including the VSYNC that ends it."""
    height, width, _ = rgb.shape
    lines = LINES_BEFORE + height + LINES_AFTER + SYNC_LINES
    pins = np.zeros((lines, 2 * (width + BLANK_COLUMNS)), np.uint16)
    octets = np.ascontiguousarray(to_rgb565(rgb), ">u2").view(np.uint8)
    pins[LINES_BEFORE : LINES_BEFORE + height, : 2 * width] = octets.astype(np.uint16) | HREF
    pins[-SYNC_LINES:] = VSYNC
    return pins.ravel()


class CameraChip(PinChip):
    """The camera build. `frames` gives each frame as it is needed; when it ends, PCLK stops."""

    def __init__(
        self,
        config: CoreConfig,
        constants: Constants | None,
        settings: CameraSettings,
        frames: Iterator[Signals],
    ) -> None:
        def make() -> object:
            from .camera_bench import CameraBench

            return CameraBench(config, constants, settings)

        identity = config, settings, constants and records.records(constants, config)
        super().__init__(
            compile_component("pins.cc", identity, make, flags=("-O2", "-DCAMERA")), config
        )
        self.library.signals_left.restype = c_uint64
        self.library.triggered.restype = c_bool
        self.frames = frames
        self._playing: Signals = np.zeros(0, np.uint16)

    @property
    def triggered(self) -> bool:
        """The level of the trigger pin and the LED."""
        return self.library.triggered(self.handle)

    def run(self, offered: bytes, baud: float, seconds: float) -> tuple[int, bytes]:
        left = self.library.signals_left(self.handle)
        if left <= seconds * PCLK_HZ + 1 and (following := next(self.frames, None)) is not None:
            self._playing = np.concatenate([self._playing[len(self._playing) - left :], following])
            self.library.play(
                self.handle,
                self._playing.ctypes.data_as(c_void_p),
                c_uint64(len(self._playing)),
                c_double(self.config.clock_hz / PCLK_HZ),
            )
        return super().run(offered, baud, seconds)
