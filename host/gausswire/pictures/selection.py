"""The part of a picture that a user means: all of it, a region or a mask."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gausswire_hdl.spec.classes import NO_CLASS
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.sensor import SensorSettings

from ..arrays import ClassMap, Pixels
from .folders import expand_folders, map_pictures, masks_for, warn_skipped
from .labels import LabelChoice
from .masks import read_mask
from .picture import Picture, UnreadablePicture
from .reading import read_picture

Region = tuple[int, int, int, int]
"""x, y, width and height."""
PIXELS_COMPARED = 200_000
"""Over all the masks, to say how much of their outside a model accepts."""


class EmptySelection(GausswireError):
    pass


def checked(selection: Picture) -> Picture:
    if selection.visible is not None and not selection.visible.any():
        raise EmptySelection(
            "the selection has no visible pixels; mark the wanted ones, or move the region"
        )
    return selection


def select(
    picture: Picture, region: Region | None, mask: Any, choice: LabelChoice | None = None
) -> Picture:
    """`mask` is a path, an array or None."""
    if region is not None and mask is not None:
        raise GausswireError("give a region or a mask, not both")
    if mask is None and choice and (choice.classes or choice.ignore):
        raise GausswireError("--class and --ignore name a mask's labels; add --mask")
    rgb, visible = picture.rgb, picture.visible
    if region is not None:
        x, y, width, height = region
        columns, rows = picture.size
        if min(x, y) < 0 or min(width, height) < 1 or x + width > columns or y + height > rows:
            raise GausswireError(
                f"the region {x},{y},{width},{height} is not inside the {columns}×{rows} "
                "picture; give X,Y,W,H in pixels from its top left corner"
            )
        window = np.s_[y : y + height, x : x + width]
        rgb, visible = rgb[window], None if visible is None else visible[window]
    if mask is not None:
        visible = read_mask(mask, picture, choice or LabelChoice()) >= 0
    return checked(Picture(rgb, visible))


class References(Sequence[Pixels]):
    """Each reference's chosen pixels, read when they are asked for, so that one is in memory.

    A picture that was found in a folder is skipped if it cannot be read, or has nothing marked.
    """

    def __init__(
        self, names: list[str], region: Region | None, mask: str | None, choice: LabelChoice
    ) -> None:
        self._region, self._choice = region, choice
        paths = expand_folders(names, [mask])
        unreadable = set()
        for path, outcome in map_pictures(bool, [path for path in paths if path not in names]):
            if isinstance(outcome, UnreadablePicture):
                warn_skipped(path, outcome.reason)
                unreadable.add(path)
        paths = [path for path in paths if path not in unreadable]
        self.sensors: set[SensorSettings | None] = set()
        """Those of the pictures that have been read."""
        self._count = len(paths)
        self._samples: dict[str, tuple[Pixels, ClassMap]] = {}
        self._pixels = lru_cache(maxsize=1)(self._read)
        self._pairs = [
            (path, its_mask)
            for path, its_mask in zip(paths, masks_for(paths, mask), strict=True)
            if path in names or not its_mask or self._has_marked_pixels(path, its_mask)
        ]
        if not self._pairs:
            raise GausswireError("none of the references can be used; name other pictures")

    def _read(self, path: str, mask: str | None) -> Pixels:
        picture = read_picture(path)
        self.sensors.add(picture.sensor)
        if mask is None:
            return select(picture, self._region, None, self._choice).pixels
        classes = read_mask(mask, picture, self._choice)
        step = math.ceil(math.sqrt(classes.size * self._count / PIXELS_COMPARED))
        self._samples[path] = picture.thinned(step).rgb.copy(), classes[::step, ::step].copy()
        return checked(Picture(picture.rgb, classes >= 0)).pixels

    def inside_and_outside(self) -> tuple[Pixels, Pixels]:
        """Of the masks that have been read, a sample of the wanted pixels and of the background."""
        inside, outside = (
            np.concatenate([rgb[classes == place] for rgb, classes in self._samples.values()])
            for place in (0, NO_CLASS)
        )
        return inside, outside

    def _has_marked_pixels(self, path: str, mask: str) -> bool:
        try:
            self._pixels(path, mask)
        except EmptySelection:
            warn_skipped(path, "its mask marks nothing that is wanted")
            return False
        return True

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, index: Any) -> Any:
        return self._pixels(*self._pairs[index])
