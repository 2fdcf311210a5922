"""Showing a model's decisions as a picture."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from gausswire_hdl.files import FilePath, replacing
from gausswire_hdl.spec.constants import Masks
from gausswire_hdl.spec.errors import GausswireError

from ..arrays import Pixels
from ..jit import kernel

WRITTEN_BY = "Software", "gausswire"
TEXT_WITHIN_BYTES = 80


@kernel()
def _dim_rejected(pixels: NDArray[np.uint8], accepted: NDArray[np.bool_]) -> None:
    for index in range(len(accepted)):
        red, green, blue = pixels[3 * index], pixels[3 * index + 1], pixels[3 * index + 2]
        grey = np.uint8((np.uint16(red) + 2 * np.uint16(green) + np.uint16(blue)) >> 4)
        keep = accepted[index]
        pixels[3 * index] = red if keep else grey
        pixels[3 * index + 1] = green if keep else grey
        pixels[3 * index + 2] = blue if keep else grey


def dim_rejected(rgb: Pixels, masks: Masks) -> Pixels:
    dimmed = np.array(rgb, order="C")
    _dim_rejected(dimmed.reshape(-1), (masks != 0).reshape(-1))
    return dimmed


def draw(rgb: Pixels, masks: Masks, style: str, member_colours: Pixels) -> Pixels:
    """`photo` dims what is rejected, `mask` is white on black, `members` uses their colours."""
    if style == "photo":
        return dim_rejected(rgb, masks)
    accepted = masks != 0
    if style == "mask":
        index, colours = accepted.view(np.uint8), b"\xff" * 3
    else:
        index = np.bitwise_count(masks ^ (masks - 1)) * accepted  # the first member that accepts
        colours = member_colours.tobytes()
    image = Image.fromarray(index)
    image.putpalette(bytes(3) + colours)
    return np.asarray(image.convert("RGB"))


def picture_format(path: FilePath) -> str:
    Image.preinit()
    suffix = Path(path).suffix.lower()
    name = Image.EXTENSION.get(suffix) or Image.registered_extensions().get(suffix)
    if name not in ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM"):
        raise GausswireError(f"cannot tell a picture format from the name {path}; end it in .png")
    return name


def save_picture(pixels: NDArray[np.uint8], path: FilePath) -> None:
    name, text = picture_format(path), PngImagePlugin.PngInfo()
    text.add_text(*WRITTEN_BY)
    with replacing(path) as draft:
        Image.fromarray(pixels).save(
            draft, name, compress_level=1, quality=None if name == "TIFF" else 92, pnginfo=text
        )


def is_our_picture(path: FilePath) -> bool:
    """Whether it is a PNG that `save_picture` wrote."""
    with Path(path).open("rb") as file:
        return "\0".join(WRITTEN_BY).encode() in file.read(TEXT_WITHIN_BYTES)
