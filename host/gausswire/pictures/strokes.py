"""Finding painted strokes: on a copy of the photo, on a plain ground or on a transparent layer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..colour_codes import pack
from .labels import NO_LABEL, Chosen, Label, LabelMap, in_flat_patch
from .layers import SAME_COLOUR, colour_change, commonest_colour
from .picture import Picture

Colours = NDArray[np.uint8]

RED, GREEN = 0, 1
MIN_TINT = {GREEN: 40, RED: 80}
"""How far a paint's own channel stands above the other two."""
ROUNDING = 2
"""How far another decoder or a lossy format moves most pixels of a copy."""
BOLD_CHANGE = 40
"""How far no compression moves a pixel, but beside a stroke."""
MIN_STROKE, MIN_LOSSY_STROKE = 4, 24
"""Fewer pixels than this are a speck, such as compression leaves around a stroke."""
EDGE_PIXELS = 2
MAX_INKS = 16
SAME_INK = 64
NEIGHBOURS = np.ones((3, 3), bool)


class Paint(NamedTuple):
    rgb: Colours
    ground: Colours
    """What was painted on."""
    covered: Chosen
    is_lossy: bool


def tint(rgb: Colours, channel: int) -> NDArray[np.int16]:
    """How far red or green stands above the other two channels."""
    return rgb[..., channel].astype(np.int16) - np.maximum(rgb[..., 1 - channel], rgb[..., 2])


def has_tint(colours: Any, channel: int) -> Any:
    return tint(np.asarray(colours, np.uint8), channel) >= MIN_TINT[channel]


def ground_under(rgb: Colours, picture: Picture) -> Colours:
    """The photo or one plain colour, whichever more of the pixels show."""
    sample, photo = rgb[::3, ::3], picture.rgb[::3, ::3]
    unpainted = sample[~has_tint(sample, GREEN) & ~has_tint(sample, RED)]
    plain = commonest_colour(unpainted) if len(unpainted) else np.zeros(3, np.uint8)
    like_plain, like_photo = (colour_change(sample, each) <= SAME_COLOUR for each in (plain, photo))
    return np.broadcast_to(plain, rgb.shape) if like_plain.sum() > like_photo.sum() else picture.rgb


def find_paint(rgb: Colours, opaque: Chosen | None, picture: Picture) -> Paint:
    if opaque is None:
        ground = ground_under(rgb, picture)
    elif np.mean(colour_change(rgb[opaque], picture.rgb[opaque]) <= ROUNDING) > 0.5:
        ground = picture.rgb  # a copy of a photo that has transparent parts
    else:
        return Paint(rgb, np.zeros_like(rgb), opaque, is_lossy=False)
    change = colour_change(rgb, ground) * (opaque is None or opaque)
    # In an exact copy any change is paint, so a green stroke is seen even on grass.
    is_lossy = bool(np.mean((change > 0) & (change <= ROUNDING)) > 0.01)
    return Paint(rgb, ground, change >= (BOLD_CHANGE if is_lossy else ROUNDING + 1), is_lossy)


def connected_parts(marked: Chosen) -> NDArray[np.int32]:
    parts = np.empty(marked.shape, np.int32)
    ndimage.label(marked, NEIGHBOURS, parts)
    return parts


def without_specks(marked: Chosen, paint: Paint) -> Chosen:
    if not marked.any():
        return marked
    parts, least = connected_parts(marked), MIN_LOSSY_STROKE if paint.is_lossy else MIN_STROKE
    kept = np.zeros_like(marked)
    kept[marked] = (np.bincount(parts[marked]) >= least)[parts[marked]]
    return kept


def with_edges(marked: Chosen) -> Chosen:
    return np.asarray(ndimage.maximum_filter(marked, 2 * EDGE_PIXELS + 1), bool)


def tinted_strokes(paint: Paint, channel: int, is_flat: Chosen) -> Chosen:
    colours, ground = paint.rgb[paint.covered], paint.ground[paint.covered]
    # The soft edge of a green stroke on something red is changed and red, but it is less red.
    adds_tint = tint(colours, channel) > tint(ground, channel)
    adds_tint &= colour_change(colours, ground) >= BOLD_CHANGE
    marked = np.zeros_like(paint.covered)
    marked[paint.covered] = has_tint(colours, channel) & (adds_tint | is_flat[paint.covered])
    return without_specks(marked, paint) if paint.is_lossy else marked


def is_blend(colours: Colours, ground: Colours, ink: Colours) -> Chosen:
    """Whether each colour could be this ink thinned over its ground, as a soft brush leaves it."""
    full, seen = ink.astype(np.float32) - ground, colours.astype(np.float32) - ground
    share = np.clip((seen * full).sum(axis=1) / np.maximum((full * full).sum(axis=1), 1), 0, 1)
    return np.abs(seen - share[:, None] * full).max(axis=1) <= BOLD_CHANGE


def other_paint(paint: Paint, strokes: list[Chosen]) -> Chosen:
    """The covered pixels that belong to none of the strokes, nor to their soft edges."""
    known = np.logical_or.reduce([np.zeros_like(paint.covered), *strokes])
    if not (others := paint.covered & ~known).any():
        return others
    others &= ~with_edges(known)
    parts = connected_parts(paint.covered)
    for marked in strokes:
        beside = others & np.isin(parts, np.unique(parts[marked]))
        ink = commonest_colour(paint.rgb[marked])
        others[beside] = ~is_blend(paint.rgb[beside], paint.ground[beside], ink)
    return without_specks(others, paint)


def painted_strokes(
    rgb: Colours, opaque: Chosen | None, picture: Picture, tints: Sequence[int]
) -> LabelMap:
    """A label for all paint of each of the `tints`, and one for each other ink."""
    paint = find_paint(rgb, opaque, picture)
    is_flat = in_flat_patch(pack(rgb)) & (not paint.is_lossy)
    strokes = [tinted_strokes(paint, channel, is_flat) for channel in tints]
    strokes = [marked for marked in strokes if marked.any()]
    others = other_paint(paint, strokes)
    while others.any() and len(strokes) < MAX_INKS:
        strokes.append(others & (colour_change(rgb, commonest_colour(rgb[others])) <= SAME_INK))
        others = without_specks(others & ~with_edges(strokes[-1]), paint)

    codes, labels = np.full(paint.covered.shape, NO_LABEL, np.int8), []
    for code, marked in enumerate(strokes):
        codes[marked] = code
        red, green, blue = commonest_colour(rgb[marked]).tolist()
        labels.append(Label(int(np.count_nonzero(marked)), colour=(red, green, blue)))
    return LabelMap(codes, labels)
