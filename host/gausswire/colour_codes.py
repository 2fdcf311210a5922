"""Each colour as one number, 0xRRGGBB."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Pixels

COLOURS = 1 << 24


def pack(pixels: Pixels) -> NDArray[np.uint32]:
    red, green, blue = (pixels[..., channel].astype(np.uint32) for channel in range(3))
    return np.asarray(red << 16 | green << 8 | blue, np.uint32)


def unpack(codes: NDArray[np.integer]) -> Pixels:
    return np.ascontiguousarray(codes.astype(">u4").view(np.uint8).reshape(-1, 4)[:, 1:])
