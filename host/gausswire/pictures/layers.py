"""A mask or a file of marks as it lies over its picture, from a file or an array alike."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.errors import GausswireError

from ..arrays import UNLABELLED, ClassMap
from ..colour_codes import pack, unpack
from . import reading, srgb
from .labels import Chosen, find_labels
from .picture import UPRIGHT, Picture

KEEPS_SHAPE = (2, 3, 4)
"""The EXIF orientations after which a picture has the same width and height."""
MIN_OPACITY = 8
SAME_COLOUR = 24
"""Levels within which JPEG noise or a colour profile may have moved a colour."""

log = logging.getLogger("gausswire")


@dataclass(frozen=True, eq=False)
class Layer:
    name: str
    """What to call it in messages."""
    numbers: NDArray | None
    """Its grey levels, palette indices or array values, if it has one number a pixel."""
    rgb: NDArray[np.uint8] | None
    """Its colours, unless it is only numbers."""
    painted: Chosen | None
    """The pixels that are not transparent, at whatever opacity, if any are transparent."""


def painted_pixels(alpha: NDArray | None) -> Chosen | None:
    if alpha is None or alpha.min() == alpha.max():
        return None
    # Half of the faintest even opacity puts the edge of a soft stroke in the right place.
    levels = [label.number or 0 for label in find_labels(alpha).labels]
    faintest = min((level for level in levels[1:] if level >= MIN_OPACITY), default=levels[-1])
    return alpha > (levels[0] + faintest) / 2


def with_greys_as_numbers(name: str, rgb: NDArray[np.uint8], alpha: NDArray | None) -> Layer:
    is_grey = (rgb[..., 0] == rgb[..., 1]).all() and (rgb[..., 0] == rgb[..., 2]).all()
    painted = painted_pixels(alpha)
    return Layer(name, rgb[..., 0], None, painted) if is_grey else Layer(name, None, rgb, painted)


def from_file(path: Any, name: str) -> tuple[Layer, int]:
    frame = reading.read_frame(path)
    image = frame.image
    if image.mode in ("L", *srgb.DEEP_GREY):  # a colour profile must not change a label
        alpha = reading.opacity(image) if image.has_transparency_data else None
        layer = Layer(name, np.nan_to_num(np.asarray(image)), None, painted_pixels(alpha))
    elif image.mode == "P":
        rgb, alpha = reading.frame_colours(frame, path)
        layer = Layer(name, np.asarray(image), rgb, painted_pixels(alpha))
    else:
        layer = with_greys_as_numbers(name, *reading.frame_colours(frame, path))
    return layer, frame.orientation


def from_array(source: Any, name: str) -> Layer:
    array = np.asarray(source)
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or array.dtype.kind not in "biuf":
        raise GausswireError(
            f"{name} must be a path, or an array of height × width numbers or colours, not "
            f"{array.dtype} of shape {array.shape}"
        )
    if not array.size or not np.isfinite(array).all():
        raise GausswireError(f"{name} is empty, or has NaNs or infinities; fill it in")
    if channels == 1:
        numbers = array.reshape(array.shape[:2])
        return Layer(name, numbers.view(np.uint8) if array.dtype == bool else numbers, None, None)
    if array.dtype != np.uint8:
        with reading.explaining(name):
            array = srgb.to_eight_bits(array, srgb.white_level(array.astype(np.float32)))
    return with_greys_as_numbers(name, array[..., :3], array[..., 3] if channels == 4 else None)


def check_alignment(layer: Layer, orientation: int, picture: Picture) -> None:
    plane: Any = layer.numbers if layer.rgb is None else layer.rgb
    size = plane.shape[1], plane.shape[0]
    only_photo_turned = picture.orientation != UPRIGHT and orientation == UPRIGHT
    if only_photo_turned and size != picture.size and size[::-1] == picture.size:
        raise GausswireError(
            f"the photo was turned upright by its EXIF tag and {layer.name} was not, so they do "
            "not fit; turn it as the photo is shown"
        )
    if size != picture.size:
        raise GausswireError(
            "{} is {}×{} and the picture is {}×{}; save it at the picture's size".format(
                layer.name, *size, *picture.size
            )
        )
    if only_photo_turned and (picture.orientation in KEEPS_SHAPE or size == size[::-1]):
        log.warning(
            "the photo was turned upright by its EXIF tag and %s was not; check that it fits "
            "the photo as that is shown",
            layer.name,
        )


def read_layer(source: Any, kind: str, picture: Picture) -> Layer:
    """`source` is a path or an array, and `kind` is what messages call it."""
    if isinstance(source, str) or hasattr(source, "__fspath__"):
        layer, orientation = from_file(source, f"{kind} {source}")
    else:
        layer, orientation = from_array(source, kind), UPRIGHT
    check_alignment(layer, orientation, picture)
    return layer


def colour_change(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The largest difference in any channel."""
    change = np.maximum(first, second) - np.minimum(first, second)
    return np.maximum(np.maximum(change[..., 0], change[..., 1]), change[..., 2])


def commonest_colour(colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
    sample = colours[:: len(colours) // 20_000 + 1]
    distinct, counts = np.unique(pack(sample), return_counts=True)
    return unpack(distinct)[counts.argmax()]


def as_colours(layer: Layer) -> NDArray[np.uint8] | None:
    """How it looks, unless its numbers are not 8-bit grey levels."""
    if layer.rgb is None and layer.numbers is not None and layer.numbers.dtype == np.uint8:
        return np.broadcast_to(layer.numbers[..., None], (*layer.numbers.shape, 3))
    return layer.rgb


def where_visible(classes: ClassMap, picture: Picture) -> ClassMap:
    return classes if picture.visible is None else np.where(picture.visible, classes, UNLABELLED)
