"""A user's marks: the class that each stroke stands for."""

import colorsys
import logging
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.errors import GausswireError

from ..arrays import UNLABELLED, ClassMap
from .labels import NO_LABEL, Colour, LabelChoice, LabelMap, find_labels, parse_label
from .layers import Layer, as_colours, read_layer, where_visible
from .masks import with_numbers_for_colours
from .picture import Picture
from .strokes import GREEN, RED, has_tint, painted_strokes

YES_NUMBER, NO_NUMBER = 1, 2
BLACK = (0, 0, 0)
VOC_PALETTE = {0: BLACK, YES_NUMBER: (128, 0, 0), NO_NUMBER: (0, 128, 0)}
"""PASCAL VOC's palette, which labelling tools use. Its red and green mean nothing."""
MAX_NUMBERED_GREY = 16
"""In a grey picture, strokes as dark as this are numbers and not paint."""
SAME_HUE = 22
"""Degrees. Orange is 39 from red, and a paint program's green 18 from pure green."""
MIN_CHROMA = 64

log = logging.getLogger("gausswire")


def is_paint(colour: Colour | None, *channels: int) -> bool:
    return colour is not None and any(has_tint(colour, channel) for channel in channels)


def is_numbered(layer: Layer) -> bool:
    """Whether its numbers are the marks. A paint program numbers its palette as it likes."""
    if (numbers := layer.numbers) is None:
        return False
    if layer.rgb is None:
        return numbers.dtype != np.uint8 or 0 < numbers.max() <= MAX_NUMBERED_GREY
    if numbers.max() > NO_NUMBER:
        return False
    palette: dict[int, Any] = {
        number: tuple(layer.rgb.reshape(-1, 3)[np.argmax(numbers == number)].tolist())
        for number in np.flatnonzero(np.bincount(numbers.ravel())).tolist()
    }
    if palette.items() <= VOC_PALETTE.items():
        return True
    zero_is_ground = palette.get(0) == BLACK or np.mean(numbers == 0) >= 0.5
    return zero_is_ground and not (
        is_paint(palette.get(0), GREEN, RED)
        or is_paint(palette.get(YES_NUMBER), RED)
        or is_paint(palette.get(NO_NUMBER), GREEN)
    )


def numbered_strokes(numbers: NDArray) -> LabelMap:
    found = find_labels(numbers)
    if (unmarked := found.find(0)) is None:
        return found
    codes = np.where(found.codes == unmarked, NO_LABEL, found.codes - (found.codes > unmarked))
    return LabelMap(codes, [label for code, label in enumerate(found.labels) if code != unmarked])


def hue_gap(first: Colour | None, second: Colour) -> float:
    """In degrees. Greys and pale colours have no hue to compare."""
    if first is None or min(max(each) - min(each) for each in (first, second)) < MIN_CHROMA:
        return math.inf
    gap = abs(colorsys.rgb_to_hsv(*first)[0] - colorsys.rgb_to_hsv(*second)[0])
    return 360 * min(gap, 1 - gap)


def pure_tint(colour: Colour) -> int | None:
    """`GREEN` or `RED`, if a user would call the colour that."""
    pure = {GREEN: (0, 255, 0), RED: (255, 0, 0)}
    return next((tint for tint in pure if hue_gap(pure[tint], colour) <= SAME_HUE), None)


def says_yes(label: object) -> bool:
    value = parse_label(label)
    return pure_tint(value) == GREEN if isinstance(value, tuple) else value == YES_NUMBER


def tints_taken_whole(choice: LabelChoice) -> list[int]:
    """Any green is one paint, as is any red, unless the user tells shades such as orange apart."""
    values = {parse_label(label) for label in (*choice.classes, *choice.ignore)}
    colours = [value for value in values if isinstance(value, tuple)]
    tinted = {tint: [each for each in colours if is_paint(each, tint)] for tint in (GREEN, RED)}
    return [tint for tint, own in tinted.items() if [*map(pure_tint, own)] in ([], [tint])]


def find_stroke(found: LabelMap, name: object) -> int | None:
    """Like `LabelMap.find`, but a paint program's own blue, say, answers to "blue" too."""
    code, colour = found.find(name), parse_label(name)
    if code is not None or not isinstance(colour, tuple):
        return code
    gaps = [hue_gap(label.colour, colour) for label in found.labels]
    return gaps.index(min(gaps)) if min(gaps, default=math.inf) <= SAME_HUE else None


def find_strokes(layer: Layer, picture: Picture, choice: LabelChoice) -> LabelMap:
    are_numbers = [isinstance(parse_label(label), float) for label in choice.classes]
    if layer.numbers is not None:
        if all(are_numbers) if are_numbers and layer.rgb is not None else is_numbered(layer):
            return numbered_strokes(layer.numbers)
        if layer.rgb is None and any(are_numbers):
            return numbered_strokes(layer.numbers)
    rgb: Any = as_colours(layer)
    return painted_strokes(rgb, layer.painted, picture, tints_taken_whole(choice))


def by_convention(found: LabelMap, codes: list[int], number: int, tint: int) -> list[int]:
    labels = found.labels
    return [c for c in codes if labels[c].number == number or is_paint(labels[c].colour, tint)]


def read_marks(source: Any, picture: Picture, choice: LabelChoice) -> ClassMap:
    """Each pixel's class, which is `UNLABELLED` where there is no stroke.

    `source` is a path or an array. Raises `GausswireError` for a stroke whose meaning is in doubt.
    """
    layer = read_layer(source, "the file of marks", picture)
    found = find_strokes(layer, picture, choice)
    if choice.is_remembered and layer.rgb is None:
        choice = with_numbers_for_colours(choice)._replace(is_remembered=True)
    classes, background = choice.apply(found, layer.name, find_stroke)
    if not choice.classes:
        classes[0] = by_convention(found, background, YES_NUMBER, GREEN)
        background = [code for code in background if code not in classes[0]]

    if unknown := set(background) - set(by_convention(found, background, NO_NUMBER, RED)):
        if not choice.classes or choice.is_remembered:
            known = ", ".join(f"{'/'.join(its)} is {name}" for name, its in choice.named)
            raise GausswireError(
                f"{layer.name} has strokes of {found.describe()}, but only "
                f"{known or 'green (or 1) is yes'} and red (or 2) no; repaint the others, leave "
                "them out with --ignore, or give each its class with --class NAME=LABEL"
            )
        if choice.named:
            strokes = ", ".join(str(found.labels[code]) for code in sorted(unknown))
            log.warning(
                "%s: no --class names the strokes of %s, so they are background",
                layer.name,
                strokes,
            )
    marks = where_visible(found.class_map(classes, background), picture)
    if marks.max() == UNLABELLED:
        raise GausswireError(
            f"{layer.name} has no marks; paint a copy of the photo green for yes and red for no, "
            "and name the photo first"
        )
    return marks
