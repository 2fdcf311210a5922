"""Reading pictures, with their marks or masks, into lessons."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gausswire_hdl.spec.classes import NO_CLASS
from gausswire_hdl.spec.errors import GausswireError

from ..parallel import ordered_map
from ..pictures.folders import list_pictures, masks_for, warn_skipped
from ..pictures.labels import LabelChoice
from ..pictures.marks import read_marks
from ..pictures.masks import read_mask
from ..pictures.picture import Picture, UnreadablePicture
from ..pictures.reading import as_picture
from ..progress import progress_bar
from .evidence import tally
from .lessons import UNNAMED, Lessons


class Example(NamedTuple):
    picture: Any
    labels: Any
    """Each is a path or an array."""
    is_mask: bool
    """A mask labels every pixel, and marks only those that are painted."""
    is_from_folder: bool = False


def is_folder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()


def pair_up(pictures: Sequence[Any], labels: Sequence[Any], are_masks: bool) -> list[Example]:
    """Each picture or folder has its own entry in `labels`, or they all share the only one."""
    if len(labels) not in (1, len(pictures)):
        raise GausswireError(
            f"there are {len(pictures)} pictures and {len(labels)} "
            f"{'masks' if are_masks else 'files of marks'}; give one for each picture"
        )
    examples = []
    for index, picture in enumerate(pictures):
        its_labels = labels[index % len(labels)]
        paths = list_pictures(picture, [its_labels]) if is_folder(picture) else [picture]
        if is_folder(its_labels) and not isinstance(picture, str | os.PathLike):
            raise GausswireError("an array has no name to find in a folder; give its own labels")
        found = masks_for(paths, its_labels) if is_folder(its_labels) else [its_labels] * len(paths)
        examples += (
            Example(*p, are_masks, is_folder(picture)) for p in zip(paths, found, strict=True)
        )
    return examples


def read_example(example: Example, choice: LabelChoice) -> tuple[Lessons, Picture | None]:
    try:
        picture = as_picture(example.picture)
    except UnreadablePicture as error:
        if not example.is_from_folder:
            raise
        warn_skipped(example.picture, error.reason)
        return Lessons(), None
    places = (read_mask if example.is_mask else read_marks)(example.labels, picture, choice).ravel()
    pixels, names = picture.rgb.reshape(-1, 3), list(choice.by_name) or [UNNAMED]
    *classes, background = (
        tally(pixels, np.flatnonzero(places == place)) for place in (*range(len(names)), NO_CLASS)
    )
    marked = dict(zip(names, classes, strict=True))
    return Lessons(marked, background, sensors=frozenset([picture.sensor])), picture


def read_examples(
    examples: Sequence[Example], choice: LabelChoice
) -> tuple[Lessons, Picture | None]:
    """Their lessons together, and the last picture."""
    lessons, last = Lessons(), None
    read: Iterable = ordered_map(lambda example: read_example(example, choice), examples)
    with progress_bar(len(examples), "picture", len(examples) > 1) as advance:
        for more, picture in read:
            lessons, last = lessons + more, picture or last
            advance(1)
    return lessons, last
