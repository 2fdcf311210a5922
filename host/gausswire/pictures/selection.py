"""The part of a picture that a user means: all of it, a region or a mask."""

from pathlib import Path
from typing import Any

import numpy as np

from gausswire_hdl.spec.errors import GausswireError

from .folders import list_pictures
from .labels import LabelChoice
from .masks import read_mask
from .picture import Picture

Region = tuple[int, int, int, int]
"""x, y, width and height."""


class EmptySelection(GausswireError):
    pass


def select(
    picture: Picture, region: Region | None, mask: Any, choice: LabelChoice | None = None
) -> Picture:
    """`mask` is a path, an array or None."""
    if region is not None and mask is not None:
        raise GausswireError("give a region or a mask, not both")
    if mask is None and choice and any(choice):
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
        visible = read_mask(mask, picture, choice or LabelChoice()).wanted
    if visible is not None and not visible.any():
        raise EmptySelection(
            "the selection has no visible pixels; mark the wanted ones, or move the region"
        )
    return Picture(rgb, visible)


def masks_for(references: list[str], mask: str | None) -> list[str | None]:
    """Each reference's mask: the one file, or the file in a folder with the reference's stem."""
    if mask is None or not Path(mask).is_dir():
        return [mask] * len(references)
    by_stem: dict[str, list[str]] = {}
    for path in list_pictures(mask):
        by_stem.setdefault(Path(path).stem, []).append(path)
    for reference in references:
        if len(found := by_stem.get(stem := Path(reference).stem, [])) != 1:
            raise GausswireError(
                f"{mask} holds {len(found)} masks for {reference}; give it one, such as {stem}.png"
            )
    return [by_stem[Path(reference).stem][0] for reference in references]
