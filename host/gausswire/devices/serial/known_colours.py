"""The board's answer for each colour that it has been asked, so that none is sent twice."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.constants import Masks, mask_type

from ...arrays import Pixels
from ...colour_codes import COLOURS, pack, unpack
from ...parallel import spans

PIXELS_AT_ONCE = 1 << 22
SORTED_UP_TO = 1 << 16
"""More new pixels than this are quicker to tick off in a table than to sort."""


def distinct(codes: NDArray[np.uint32]) -> NDArray[np.integer]:
    if len(codes) <= SORTED_UP_TO:
        return np.unique(codes)
    is_there = np.zeros(COLOURS, bool)
    is_there[codes] = True
    return np.flatnonzero(is_there)


class KnownColours:
    """For one model. The tables' pages take memory only once a colour in them is known."""

    def __init__(self, members: int) -> None:
        self._is_known = np.zeros(COLOURS, bool)
        self._masks = np.zeros(COLOURS, mask_type(members))

    def label(
        self, pixels: Pixels, ask: Callable[[Pixels], Masks], progress: Callable[[int], object]
    ) -> Masks:
        """`ask` is given the colours that are new. `progress` is told of the other pixels."""
        masks = np.empty(len(pixels), self._masks.dtype)
        for span in spans(len(pixels), PIXELS_AT_ONCE):
            codes = pack(pixels[span])
            if len(new := distinct(codes[~self._is_known[codes]])):
                self._masks[new] = ask(unpack(new))
                self._is_known[new] = True
            masks[span] = self._masks[codes]
            progress(len(codes) - len(new))
        return masks
