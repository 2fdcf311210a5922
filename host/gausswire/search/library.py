"""A folder of pictures that can be searched."""

import heapq
import numbers
import os
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from gausswire_hdl.files import FilePath
from gausswire_hdl.spec.errors import GausswireError

from ..devices import Device, open_device
from ..pictures.folders import check_folder, list_pictures, map_pictures, warn_skipped
from ..pictures.labels import LabelChoice
from ..pictures.picture import UnreadablePicture
from ..pictures.selection import Region
from ..progress import progress_bar
from . import indexing
from .index import Index, index_path
from .paper_measure import paper_score
from .query import DEFAULT_TOLERANCE, Query, make_query, palette_model
from .ranking import Catalogue, rank

MEASURES = ("default", "paper")
ALWAYS_UPDATED = 20_000
"""Up to this many pictures, looking for changes costs less than the search itself."""


class Hit(NamedTuple):
    path: Path
    score: float


class Library:
    """
    >>> for hit in gausswire.Library("photos").search("sunset.jpg", top=5):
    ...     print(hit.path, hit.score)

    The index lives in the user's cache folder. Each search first brings it up to date. Past 20,000
    pictures that goes by the folders' times, so a file edited in place waits for `update()`.
    With `refresh=False` everything does. Bad input raises `GausswireError`; unreadable files are
    skipped with a warning to the logger `gausswire`. A device that is given keeps its model.
    """

    def __init__(
        self,
        folder: FilePath,
        device: str | Device = "cpu",
        *,
        refresh: bool = True,
        dask: str | None = None,
        progress: bool = False,
    ) -> None:
        check_folder(folder)
        self._given, self._absolute = os.fspath(folder), os.fspath(Path(folder).absolute())
        self.device = open_device(device) if isinstance(device, str) else device
        self._owns_device = isinstance(device, str)
        self.refresh, self.dask, self.progress = refresh, dask, progress
        self._lock = threading.RLock()
        self._size = 0
        self._times = indexing.FolderTimes()
        self._state = None

    @property
    def folder(self) -> str:
        """As it was given, or in full once the working directory has changed."""
        is_same = os.fspath(Path(self._given).absolute()) == self._absolute
        return self._given if is_same else self._absolute

    @cached_property
    def index(self) -> Index:
        return Index(index_path(self._absolute), self._absolute)

    def close(self) -> None:
        if index := vars(self).pop("index", None):
            index.close()
        self._state = None
        if self._owns_device:
            self.device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def update(self) -> indexing.Changes:
        """Index what was added or changed, and forget what was deleted."""
        with self._lock:
            self._size, times = 0, indexing.FolderTimes()
            changes = indexing.update(self.index, self.folder, times, self.dask, self.progress)
            self._size, self._times = changes.pictures, times
            return changes

    def search(
        self,
        reference: Any = None,
        top: int = 10,
        *,
        region: Region | None = None,
        mask: Any = None,
        classes: Sequence[object] = (),
        ignore: Sequence[object] = (),
        colors: Sequence[str] | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
        measure: str = "default",
    ) -> list[Hit]:
        """The `top` pictures most like the reference, best first.

        A whole picture (a path or an array) finds similar scenes. With a `region` (x, y, width,
        height) or a `mask`, or for a model or `colors`, it finds pictures that hold those colours.
        Of a mask's labels, `classes` names the wanted ones and `ignore` those that say nothing.
        """
        if measure not in MEASURES:
            raise GausswireError(f"measure must be one of {MEASURES}, not {measure!r}")
        if (reference is None) == (colors is None):
            raise GausswireError("give either a reference or colours to search for")
        if colors is not None:
            reference = palette_model([colors] if isinstance(colors, str) else colors, tolerance)
        query = make_query(
            reference, region, mask, LabelChoice.of(classes, ignore), paper=measure == "paper"
        )
        return self.answer(query, top, measure)

    def answer(self, query: Query, top: int, measure: str = "default") -> list[Hit]:
        if not isinstance(top, numbers.Integral) or top < 1:
            raise GausswireError(f"top must be a whole number from 1 up, not {top!r}")
        with self._lock, self.device.borrowed() as device:
            if measure == "paper":
                scores = self._paper_scores(query, device)
                best = heapq.nlargest(top, scores, key=lambda entry: entry[1])
                hits = [Hit(Path(path), score) for path, score in best]
            else:
                hits = self._from_index(query, device, top)
        if not hits:
            raise GausswireError(f"no picture in {self.folder} can be read; name another folder")
        return hits

    def _paper_scores(self, query: Query, device: Device) -> Iterator[tuple[str, float]]:
        paths = list_pictures(self.folder)
        device.load(query.model)
        with progress_bar(len(paths), "picture", self.progress) as advance:
            for path, counts in map_pictures(lambda picture: device.count(picture.pixels), paths):
                advance(1)
                if isinstance(counts, UnreadablePicture):
                    warn_skipped(path, counts.reason)
                else:
                    yield path, paper_score(counts, query.model.signature)

    def _from_index(self, query: Query, device: Device, top: int) -> list[Hit]:
        if self.refresh and (self._size <= ALWAYS_UPDATED or self._times.may_have_changed()):
            self.update()
        index = self.index
        with index.reading():
            if (state := index.state()) != self._state:
                self._state = self._loaded = None  # frees the old summaries first
                self._loaded, self._state = index.summaries(), state
            assert self._loaded
            keys, summaries = self._loaded
            if not len(keys):
                return []
            catalogue = Catalogue(summaries, lambda rows: index.miniatures(keys[rows]))
            rows, scores = rank(query, catalogue, device, top)
            names = index.paths(keys[rows])
        folder = self.folder
        return [
            Hit(Path(folder, name), score)
            for name, score in zip(names, scores.tolist(), strict=True)
        ]
