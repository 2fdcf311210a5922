"""What the camera gateware and the host agree on: pixels, reports and the trigger."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from .errors import GausswireError
from .protocol import MASK_BITS

COUNT_BYTES = 3
COUNTS = MASK_BITS + 2  # one per member, rejected, pixels
REPORT_BYTES = COUNTS * COUNT_BYTES + 1  # the counts, then the flags
SNAPSHOT_STEP = 4
WEIGHT_BITS = 10
DEFAULT_SHARE = 0.1


class FrameFlags(IntFlag):
    GOOD = 1  # every line and pixel came, from a sensor that was set up
    TRIGGERED = 2


@dataclass(frozen=True)
class CameraSettings:
    """The pin is driven when a good frame reaches `min_share` or `min_match`, where set."""

    min_share: float | None = DEFAULT_SHARE
    min_match: float | None = None
    width: int = 640
    height: int = 480

    def __post_init__(self) -> None:
        for name, value in (("share", self.min_share), ("match", self.min_match)):
            if value is not None and not 0 < value <= 1:
                raise GausswireError(f"--min-{name} must be above 0 and at most 1, not {value}")

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def snapshot_shape(self) -> tuple[int, int]:
        return self.height // SNAPSHOT_STEP, self.width // SNAPSHOT_STEP


def match_weights(signature: Sequence[float]) -> tuple[int, ...]:
    """√rᵢ in fixed point, with r scaled to sum to 1."""
    total = sum(signature) or 1
    return tuple(round(((1 << WEIGHT_BITS) - 1) * math.sqrt(share / total)) for share in signature)


def to_rgb565(rgb: NDArray[np.uint8]) -> NDArray[np.uint16]:
    red, green, blue = np.moveaxis(rgb.astype(np.uint16), -1, 0)
    return red >> 3 << 11 | green >> 2 << 5 | blue >> 3


def from_rgb565(words: NDArray[np.uint16]) -> NDArray[np.uint8]:
    """Each channel's top bits are repeated below it, so that white stays white."""
    red, green, blue = words >> 11, words >> 5 & 63, words & 31
    channels = red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2
    return np.stack(channels, axis=-1).astype(np.uint8)
