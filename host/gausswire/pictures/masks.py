"""Each pixel's class, from a mask."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.errors import GausswireError

from ..arrays import ClassMap
from ..colour_codes import pack
from .labels import (
    SMALL_NUMBERS,
    TOLERANCE,
    UNSURE_BAND,
    Chosen,
    Label,
    LabelChoice,
    LabelMap,
    distinct_values,
    find_labels,
    in_flat_patch,
    parse_label,
)
from .layers import (
    SAME_COLOUR,
    Layer,
    as_colours,
    colour_change,
    commonest_colour,
    read_layer,
    where_visible,
)
from .picture import Picture

NEARLY_ALL = 0.9
MAX_STRAY_SHARE = 0.3
WHITES = (1.0, 255, 65535)
VOID_NUMBERS = (255, 65535)
VOID_COLOURS = ((224, 224, 192), (255, 255, 255))
"""The first is PASCAL VOC's."""


def two_labels(chosen: Chosen) -> LabelMap:
    count = int(np.count_nonzero(chosen))
    return LabelMap(chosen.view(np.int8), [Label(chosen.size - count, 0), Label(count, 1)])


def is_one_object(layer: Layer, painted: Chosen, picture: Picture) -> bool:
    """Whether what is not transparent is a cut-out or one paint, and not several labels."""
    if (rgb := as_colours(layer)) is None:
        return False
    if np.mean(colour_change(rgb[painted], picture.rgb[painted]) <= SAME_COLOUR) >= NEARLY_ALL:
        return True
    flat_colours = rgb[painted & in_flat_patch(pack(rgb))]
    if 2 * len(flat_colours) < np.count_nonzero(painted):  # a cut-out that has been edited
        return True
    paint = commonest_colour(flat_colours)
    # Numbered labels are all but black, so among those any difference counts.
    reach = SAME_COLOUR if paint.max() > SMALL_NUMBERS else 0
    return bool(colour_change(flat_colours, paint).max() <= reach)


def filled(values: NDArray, painted: Chosen) -> NDArray:
    values = values.copy()
    values[~painted] = 0
    return values


def cut_out_on_plain_ground(rgb: NDArray[np.uint8], picture: Picture) -> Chosen | None:
    from_photo = colour_change(rgb, picture.rgb)
    if not (is_changed := from_photo > SAME_COLOUR).any():
        return None
    from_ground = colour_change(rgb, commonest_colour(rgb[is_changed]))
    stands_out = from_ground > SAME_COLOUR
    if not stands_out.any() or np.mean(is_changed[stands_out]) > 1 - NEARLY_ALL:
        return None
    return from_photo < from_ground


def palette_labels(indices: NDArray, rgb: NDArray[np.uint8]) -> LabelMap:
    """By index, unless the palette only holds the shades of a soft or noisy mask."""
    numbers, codes, counts = distinct_values(indices)
    colours = np.zeros((len(numbers), 3), np.uint8)
    colours[codes.ravel()] = rgb.reshape(-1, 3)
    is_grey = (colours == colours[:, :1]).all()
    by_colour = find_labels(rgb[..., 0] if is_grey else rgb)
    if by_colour.tolerance or (is_grey and np.array_equal(numbers[:, 0], colours[:, 0])):
        return by_colour
    is_coloured = len(by_colour.labels) == len(numbers)
    return LabelMap(
        codes,
        [
            Label(int(count), number[0], tuple(colour.tolist()) if is_coloured else None)
            for count, number, colour in zip(counts, numbers, colours, strict=True)
        ],
    )


def mask_labels(layer: Layer, picture: Picture) -> LabelMap:
    if (painted := layer.painted) is not None:
        if is_one_object(layer, painted, picture):
            return two_labels(painted)
        numbers, rgb = (
            None if values is None else filled(values, painted)
            for values in (layer.numbers, layer.rgb)
        )
        layer = replace(layer, numbers=numbers if rgb is None else None, rgb=rgb)
    if layer.numbers is not None and layer.rgb is not None:
        found = palette_labels(layer.numbers, layer.rgb)
    else:
        found = find_labels(layer.numbers if layer.rgb is None else layer.rgb)  # pyright: ignore
    if layer.rgb is not None and (found.tolerance or len(found.labels) > 2):
        if (cut_out := cut_out_on_plain_ground(layer.rgb, picture)) is not None:
            return two_labels(cut_out)
        if found.stray_share > MAX_STRAY_SHARE:
            raise GausswireError(
                f"{layer.name} looks like a photo; name the photo first, and paint the mask in "
                "flat colours"
            )
    return found


def level(label: Label) -> float:
    return max(label.colour) if label.colour else float(label.number or 0)


def background_among(found: LabelMap, codes: list[int]) -> int | None:
    """Zero or black; or, of just two, one that is nearly black or is negative."""
    darkest, *others = sorted(codes, key=lambda code: abs(level(found.labels[code])))
    low = level(found.labels[darkest])
    if abs(low) <= found.tolerance:
        return darkest
    if len(others) == 1:
        low, high = sorted((low, level(found.labels[others[0]])))
        is_dark_beside_white = any(
            white / 2 < high <= white and low < white / 4 for white in WHITES
        )
        if low < 0 < high or is_dark_beside_white:
            return min(codes, key=lambda code: level(found.labels[code]))
    # A palette may give its background any colour, as long as the rest are no more likely.
    is_indexed = found.labels[codes[0]].number == 0 and len(codes) > 2
    return codes[0] if is_indexed else None


def is_unsure(label: Label, other: Label) -> bool:
    """Mid-grey beside white, as in a trimap."""
    is_grey = all(not each.colour or np.ptp(each.colour) <= SAME_COLOUR for each in (label, other))
    is_white = any(abs(level(other) / white - 1) < TOLERANCE / 3 for white in WHITES)
    return is_grey and is_white and UNSURE_BAND <= level(label) / level(other) <= 1 - UNSURE_BAND


def is_void(found: LabelMap, code: int, other: int) -> bool:
    """A rim around the other label, in one of the values that data sets use for "don't know"."""
    label = found.labels[code]
    if label.number not in VOID_NUMBERS and label.colour not in VOID_COLOURS and level(label) >= 0:
        return False
    inside, touching, outline = found.codes == other, 0, 0
    for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
        for axes in ((here,), (there,)), ((np.s_[:], here), (np.s_[:], there)):
            neighbours = found.codes[axes[1]][inside[axes[0]] & ~inside[axes[1]]]
            touching += np.count_nonzero(neighbours == code)
            outline += len(neighbours)
    return bool(2 * touching >= outline)


def default_choice(found: LabelMap, codes: list[int], name: str) -> tuple[list[int], list[int]]:
    """The wanted label and the background, where convention leaves no doubt of them."""
    background = background_among(found, codes) if codes else None
    rest = [code for code in codes if code != background]
    if len(rest) == 2 and background is not None:
        for border, inside in (rest, rest[::-1]):
            if is_unsure(found.labels[border], found.labels[inside]):
                return [inside], [background]
        for border, inside in (rest, rest[::-1]):
            if is_void(found, border, inside):
                return [inside], [background]
    if len(rest) > 1:
        raise GausswireError(
            f"{name} has the labels {found.describe()}; say which are wanted with --class, or "
            "which to leave out with --ignore (in Python, classes= and ignore=)"
        )
    return rest, [] if background is None else [background]


def with_numbers_for_colours(choice: LabelChoice) -> LabelChoice:
    """For a mask without colours: classes that were painted in colours are 1, 2 and so on."""
    if any(isinstance(parse_label(label), float) for label in choice.classes):
        return choice
    return LabelChoice.of({name: n for n, name in enumerate(choice.by_name, 1)}, choice.ignore)


def read_mask(source: Any, picture: Picture, choice: LabelChoice) -> ClassMap:
    """`source` is a path or an array. Raises `GausswireError` if the wanted label is in doubt.

    Void, unsure, ignored and transparent pixels are `UNLABELLED`.
    """
    layer = read_layer(source, "the mask", picture)
    found = mask_labels(layer, picture)
    if choice.is_remembered and layer.rgb is None:
        choice = with_numbers_for_colours(choice)
    classes, background = choice.apply(found, layer.name)
    if not choice.classes:
        classes[0], background = default_choice(found, background, layer.name)
    return where_visible(found.class_map(classes, background), picture)
