"""Search results as one self-contained web page."""

import base64
import html
import io
import os
from collections.abc import Sequence
from importlib import resources
from string import Template

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..devices import Device
from ..parallel import ordered_map
from ..pictures.drawing import dim_rejected
from ..pictures.picture import Picture, UnreadablePicture
from ..pictures.reading import read_picture
from .library import Hit
from .query import Query
from .sketch import shrink

PREVIEW = 280
BACKDROP = 236


def text(value: object) -> str:
    return html.escape(os.fsencode(str(value)).decode(errors="replace"))


def preview(picture: Picture) -> Picture:
    scale = min(1, PREVIEW / max(picture.size))
    return shrink(picture, *(max(1, round(side * scale)) for side in picture.size))


def image_tag(rgb: NDArray[np.uint8], visible: NDArray[np.bool_] | None, meaning: str) -> str:
    encoded = io.BytesIO()
    shown = rgb if visible is None else np.where(visible[..., None], rgb, BACKDROP)
    Image.fromarray(shown).save(encoded, "JPEG", quality=85)
    source = base64.b64encode(encoded.getvalue()).decode()
    return f'<img src="data:image/jpeg;base64,{source}" alt="{meaning}">'


def results_page(title: str, query: Query, hits: Sequence[Hit], device: Device) -> str:
    model = query.model
    device.load(model)

    def card(hit: Hit) -> str:
        name = f'<span title="{text(hit.path)}">{text(hit.path.name)}</span>'
        caption = f"<b>{hit.score:.3f}</b> {name}"
        try:
            small = preview(read_picture(hit.path, PREVIEW))
        except UnreadablePicture as error:
            return f"<li><p>{caption}</p><p>{text(error.reason)}</p></li>"
        masks = device.label(small.rgb)
        accepted = masks != 0 if small.visible is None else masks[small.visible] != 0
        pair = image_tag(small.rgb, small.visible, "the picture")
        pair += image_tag(dim_rejected(small.rgb, masks), small.visible, "its accepted pixels")
        return f"<li><div>{pair}</div><p>{caption} <i>{accepted.mean():.0%} accepted</i></p></li>"

    colours = [f"#{bytes(colour).hex()}" for colour in model.member_colours]
    members = (
        f'<li><span style="background:{colour}"></span><code>{colour}</code> {share:.1%}</li>'
        for colour, share in zip(colours, model.signature, strict=True)
    )
    reference = preview(query.picture) if query.picture else None
    template = resources.files("gausswire.search").joinpath("page.html").read_text("utf-8")
    return Template(template).substitute(
        title=text(title),
        reference=image_tag(reference.rgb, reference.visible, "the query") if reference else "",
        members="\n".join(members),
        hits="\n".join(ordered_map(card, hits)),
    )
