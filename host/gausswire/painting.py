"""Showing a model's decisions as a picture."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from gausswire_boards.files import replacing
from gausswire_hdl.spec.constants import Masks
from gausswire_hdl.spec.errors import GausswireError

from .devices import Device
from .jit import kernel
from .model import Model
from .pictures.picture import Picture

WRITTEN_BY = "Software", "gausswire"
TEXT_WITHIN_BYTES = 80


def label_picture(device: Device, picture: Picture) -> Masks:
    """Height × width masks, in which no member accepts a transparent pixel."""
    masks = device.label(device.model.from_rgb(picture.rgb))
    return masks if picture.visible is None else masks * picture.visible


def member_colours(model: Model) -> NDArray[np.uint8]:
    """Each member's positive support vectors, averaged by their α."""
    if model.transform:  # its one member's vectors are not colours
        return np.full((len(model.members), 3), 255, np.uint8)
    weights = [np.maximum(member.alpha, 1e-12) for member in model.members]
    means = [
        np.average(member.support_vectors, 0, weight)
        for member, weight in zip(model.members, weights, strict=True)
    ]
    return np.rint(means).astype(np.uint8)


@kernel()
def dim_rejected(pixels: NDArray[np.uint8], accepted: NDArray[np.bool_]) -> None:
    for index in range(len(accepted)):
        red, green, blue = pixels[3 * index], pixels[3 * index + 1], pixels[3 * index + 2]
        grey = np.uint8((np.uint16(red) + 2 * np.uint16(green) + np.uint16(blue)) >> 4)
        keep = accepted[index]
        pixels[3 * index] = red if keep else grey
        pixels[3 * index + 1] = green if keep else grey
        pixels[3 * index + 2] = blue if keep else grey


def paint(
    rgb: NDArray[np.uint8], masks: Masks, model: Model, style: str = "photo"
) -> NDArray[np.uint8]:
    """`photo` dims what is rejected, `mask` is white on black, `members` uses their colours."""
    accepted = masks != 0
    if style == "photo":
        painted = np.array(rgb, order="C")
        dim_rejected(painted.reshape(-1), accepted.reshape(-1))
        return painted
    if style == "mask":
        index, colours = accepted.view(np.uint8), b"\xff" * 3
    else:
        index = np.bitwise_count(masks ^ (masks - 1)) * accepted  # the first member that accepts
        colours = member_colours(model).tobytes()
    image = Image.fromarray(index)
    image.putpalette(bytes(3) + colours)
    return np.asarray(image.convert("RGB"))


def picture_format(path: str | os.PathLike[str]) -> str:
    Image.preinit()
    suffix = Path(path).suffix.lower()
    name = Image.EXTENSION.get(suffix) or Image.registered_extensions().get(suffix)
    if name not in ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM"):
        raise GausswireError(f"cannot tell a picture format from the name {path}; end it in .png")
    return name


def save_picture(pixels: NDArray[np.uint8], path: str | os.PathLike[str]) -> None:
    name, text = picture_format(path), PngImagePlugin.PngInfo()
    text.add_text(*WRITTEN_BY)
    with replacing(path) as draft:
        Image.fromarray(pixels).save(
            draft, name, compress_level=1, quality=None if name == "TIFF" else 92, pnginfo=text
        )


def is_our_picture(path: str | os.PathLike[str]) -> bool:
    """Whether it is a PNG that `save_picture` wrote."""
    with Path(path).open("rb") as file:
        return "\0".join(WRITTEN_BY).encode() in file.read(TEXT_WITHIN_BYTES)
