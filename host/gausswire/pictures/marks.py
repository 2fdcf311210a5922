"""A user's marks: which pixels say yes, and which no."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.errors import GausswireError

from .labels import NO_LABEL, Colour, LabelChoice, LabelMap, find_labels, parse_label
from .layers import Layer, as_colours, read_layer
from .picture import Picture
from .strokes import GREEN, RED, has_tint, painted_strokes

YES_NUMBER, NO_NUMBER = 1, 2
BLACK = (0, 0, 0)
VOC_PALETTE = {0: BLACK, YES_NUMBER: (128, 0, 0), NO_NUMBER: (0, 128, 0)}
"""PASCAL VOC's palette, which labelling tools use. Its red and green mean nothing."""
MAX_NUMBERED_GREY = 16
"""In a grey picture, strokes as dark as this are numbers and not paint."""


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


def find_stroke(found: LabelMap, name: object) -> int | None:
    """Like `LabelMap.find`, but any green names the green strokes, and any red the red ones."""
    if isinstance(colour := parse_label(name), tuple):
        for channel in (GREEN, RED):
            for code, label in enumerate(found.labels):
                if is_paint(colour, channel) and is_paint(label.colour, channel):
                    return code
    return found.find(name)


def read_marks(
    source: Any, picture: Picture, choice: LabelChoice
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The picture's colours under the yes strokes, and under the no strokes.

    `source` is a path or an array. Raises `GausswireError` for a stroke that is neither.
    """
    layer = read_layer(source, "the file of marks", picture)
    if layer.numbers is not None and is_numbered(layer):
        found, conventions = numbered_strokes(layer.numbers), (YES_NUMBER, NO_NUMBER)
    else:
        rgb: Any = as_colours(layer)
        found, conventions = painted_strokes(rgb, layer.painted, picture), ("lime", "red")

    yes, no = choice.apply(found, layer.name, find_stroke)
    if not choice.classes:
        codes = no
        yes, no = ([code for code in codes if code == find_stroke(found, n)] for n in conventions)
        if len(yes) + len(no) < len(codes):
            raise GausswireError(
                f"{layer.name} has strokes of {found.describe()}, but only green (or 1) is yes and "
                "red (or 2) no; repaint the others, leave them out with --ignore, or name the yes "
                "strokes with --class"
            )
    visible = picture.visible is None or picture.visible
    is_yes, is_no = found.where(yes) & visible, found.where(no) & visible
    if not (is_yes.any() or is_no.any()):
        raise GausswireError(
            f"{layer.name} has no marks; paint a copy of the photo green for yes and red for no, "
            "and name the photo first"
        )
    return picture.rgb[is_yes], picture.rgb[is_no]
