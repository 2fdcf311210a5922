"""Judging a search on a folder of category folders."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gausswire_hdl.spec.errors import GausswireError

from ..pictures.folders import list_pictures
from ..pictures.picture import Picture, UnreadablePicture
from ..pictures.reading import read_picture
from ..progress import progress_bar
from .library import Library

MAX_DEGREES, MAX_STRETCH, MAX_SHIFT, NOISE = 25, 0.12, 25, 25.5

Search = Callable[[Any, int], Sequence[Path]]
"""A reference and a number of hits, to those hits' paths."""


def deform(picture: Picture, random: np.random.Generator) -> Picture:
    """The paper's test: turned, stretched and shifted on a black ground, then made noisy."""
    angle = math.radians(random.uniform(-MAX_DEGREES, MAX_DEGREES))
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    backwards = turn / (1 + random.uniform(-MAX_STRETCH, MAX_STRETCH, 2))
    centre = np.array(picture.size) / 2
    origin = centre - backwards @ (centre + random.uniform(-MAX_SHIFT, MAX_SHIFT, 2))

    def moved(pixels: NDArray) -> NDArray:
        affine = np.c_[backwards, origin].ravel().tolist()
        image = Image.fromarray(pixels)
        return np.asarray(
            image.transform(image.size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        )

    noise = (2 * random.random(picture.rgb.shape, np.float32) - 1) * NOISE
    noisy = np.rint(np.clip(moved(picture.rgb) + noise, 0, 255)).astype(np.uint8)
    visible = None if picture.visible is None else moved(picture.visible)
    return Picture(noisy, visible if visible is not None and visible.any() else None)


def retrieval_scores(relevant: NDArray[np.bool_]) -> tuple[float, float, float]:
    """maj@5, P@20 and average precision, for one ranking of all the other pictures."""
    precision = np.cumsum(relevant) / np.arange(1, len(relevant) + 1)
    average = precision[relevant].mean() if relevant.any() else 0.0
    return float(relevant[:5].sum() >= 3), float(relevant[:20].mean()), float(average)


def readable_pictures(search: Search, paths: list[Path]) -> list[Path]:
    """A search for everything finds just those, so no file need be decoded to ask."""
    for path in paths:
        with contextlib.suppress(UnreadablePicture):
            found = set(search(path, len(paths)))
            return [path for path in paths if path in found]
    return []


def category_of(path: Path, folder: str) -> str:
    """The folder directly below `folder` that holds it, if one does."""
    category, *rest = path.relative_to(folder).parts
    return category if rest else ""


def evaluate(folder: str, measure: str, most_queries: int | None = None) -> dict[str, Any]:
    """Each picture in a category queries all the others, as it is and deformed."""
    with Library(folder, refresh=False, progress=True) as library:
        paths = list(map(Path, list_pictures(folder)))
        if measure != "paper":
            library.update()
        library.progress = False

        @lru_cache(maxsize=1)
        def search(reference: Any, top: int) -> list[Path]:
            return [hit.path for hit in library.search(reference, top, measure=measure)]

        return score_queries(folder, paths, search, most_queries)


def score_queries(
    folder: str, paths: list[Path], search: Search, most_queries: int | None
) -> dict[str, Any]:
    categories = {path: category_of(path, folder) for path in readable_pictures(search, paths)}
    if len(set(categories.values()) - {""}) < 2:
        raise GausswireError(
            f"{folder} needs at least two category folders of pictures, such as cats/ and dogs/"
        )
    queries = [path for path, category in categories.items() if category]
    if most_queries and most_queries < len(queries):
        queries = [queries[index * len(queries) // most_queries] for index in range(most_queries)]
    random, scores, recognised = np.random.default_rng(0), [], []
    with progress_bar(len(queries), "query") as advance:
        for path in queries:
            others = [hit for hit in search(path, len(paths)) if hit != path]
            relevant = np.array([categories.get(hit) == categories[path] for hit in others])
            scores.append(retrieval_scores(relevant))
            recognised.append(search(deform(read_picture(path), random), 1)[0] == path)
            advance(1)
    passed = Counter(
        categories[path] for path, score in zip(queries, scores, strict=True) if score[0]
    )
    asked = Counter(categories[path] for path in queries)
    majority, precision, average = np.mean(scores, axis=0).tolist()
    return {
        "queries": len(queries),
        "skipped": len(paths) - len(categories),
        "maj_at_5": majority,
        "p_at_20": precision,
        "map": average,
        "deformed_first": float(np.mean(recognised)),
        "categories": {name: passed[name] / count for name, count in sorted(asked.items())},
    }
