"""What a search looks for: a whole scene, or colours somewhere in the picture."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gausswire_hdl.files import FilePath
from gausswire_hdl.spec.config import MAX_MEMBERS
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import STANDARD

from ..arrays import Pixels
from ..exact.member import Member, gamma_of, nearest_shift
from ..exact.quantise import snap
from ..model.model import Model, load
from ..model.origin import Origin
from ..pictures.labels import LabelChoice, parse_colour
from ..pictures.picture import Picture
from ..pictures.reading import as_picture
from ..pictures.selection import Region, select
from .sketch import shrink, working_copy
from .summary import PALETTE, SIDE, palette_codes

SCENE_MEMBERS, OBJECT_MEMBERS = 8, 16
OBJECT_PIXELS = 2000
"""An object is shrunk to about this area, as a working copy would show it, before it is learnt."""
DEFAULT_TOLERANCE = 40.0
TOLERANCES = (8, 200)


@dataclass(frozen=True, eq=False)
class Query:
    model: Model
    picture: Picture | None = None
    """The reference, or its chosen part."""
    scene: Picture | None = None
    """The working copy of a whole reference. Without one, the colours are sought anywhere."""
    object_pixels: Pixels | None = None
    """The pixels of a region or a mask, at about the scale of a miniature."""


def learn(pixels: Pixels, members: int, *, tight: bool = False) -> Model:
    from ..learn import training

    fit = training.TIGHT if tight else training.GENEROUS
    return training.train([pixels], training.Settings(members, fit=fit))


def palette_model(colours: Sequence[str], tolerance: float = DEFAULT_TOLERANCE) -> Model:
    """A member for each colour, which accepts what lies within `tolerance` of it in RGB."""
    if not TOLERANCES[0] <= tolerance <= TOLERANCES[1]:
        raise GausswireError("the tolerance must be from {} to {} levels".format(*TOLERANCES))
    if not 1 <= len(colours) <= MAX_MEMBERS:
        raise GausswireError(f"give from 1 to {MAX_MEMBERS} colours, not {len(colours)}")
    shift = min(max(nearest_shift(0.7 / tolerance**2), STANDARD.min_shift), STANDARD.max_shift)
    gamma, members = gamma_of(shift), []
    for text in map(str.strip, colours):
        if not (colour := parse_colour(text)):
            raise GausswireError(f"{text!r} is not a colour; write '#e07a1f' in quotes, or a name")
        rho = math.exp(-gamma * (tolerance**2 + 0.5))
        members.append(
            snap(Member(np.array([colour], np.float64), np.ones(1), gamma, rho), STANDARD).member
        )
    return Model(tuple(members), origin=Origin(np.full(len(members), 1 / len(members))))


def is_model_file(path: FilePath) -> bool:
    try:
        with Path(path).open("rb") as file:
            return file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
    except OSError:
        return Path(path).suffix == ".json"


def trimmed(picture: Picture) -> Picture:
    if picture.visible is None:
        return picture
    (rows,), (columns,) = (np.nonzero(picture.visible.any(axis=axis)) for axis in (1, 0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Picture(picture.rgb[box], picture.visible[box])


def make_query(
    reference: Any,
    region: Region | None,
    mask: Any,
    choice: LabelChoice | None = None,
    *,
    paper: bool,
) -> Query:
    """`reference` is a picture or a model: its path, an H × W × 3 array, or the object."""
    is_path = isinstance(reference, str | os.PathLike)
    is_whole = region is None and mask is None
    model = load(reference) if is_path and is_model_file(reference) else reference
    if isinstance(model := getattr(model, "model_", model), Model):
        if not is_whole:
            raise GausswireError("a region or a mask needs a picture as the reference, not a model")
        _ = model.signature  # a model without one is refused here, before any indexing
        return Query(model)

    picture = as_picture(reference, SIDE if is_whole and not paper else None)
    picture = select(picture, region, mask, choice)
    if paper:
        return Query(learn(picture.pixels, SCENE_MEMBERS), picture)
    if is_whole:
        scene = working_copy(picture)
        return Query(learn(PALETTE[palette_codes(scene.pixels)], SCENE_MEMBERS), picture, scene)
    picture = trimmed(picture)
    scale = min(1, math.sqrt(OBJECT_PIXELS / len(picture.pixels)))
    small = shrink(picture, *(math.ceil(side * scale) for side in picture.size))
    object_pixels = PALETTE[palette_codes(small.pixels)]
    return Query(
        learn(object_pixels, OBJECT_MEMBERS, tight=True), picture, object_pixels=object_pixels
    )
