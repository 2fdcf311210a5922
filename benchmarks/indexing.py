"""Indexing beside a plain OpenCV loop on the same cores."""

import shutil

import cv2
from PIL import Image

from common import arguments, best_of, table, use_scratch_cache
from gausswire import Library
from gausswire.parallel import ordered_map
from gausswire.pictures.folders import list_pictures
from gausswire.search.upkeep import bytes_on_disk


def histogram(path):
    return cv2.calcHist([cv2.imread(path)], [0, 1, 2], None, [8, 8, 8], [0, 256] * 3)


def resaved(name, **settings):
    """The full-size photos as a camera would write them, 12 copies of each."""
    folder = scratch / name
    folder.mkdir()
    for number, path in enumerate(list_pictures(data / "fullsize")):
        Image.open(path).convert("RGB").save(first := folder / f"{number}.jpg", **settings)
        for copy in range(11):
            shutil.copy(first, folder / f"{number}-{copy}.jpg")
    return folder


def row(name, folder):
    paths, sizes = list_pictures(folder), []

    def index():
        with Library(folder) as library:
            library.update()
            path = library.index.path
        sizes.append(bytes_on_disk(path))
        path.unlink()

    ours, theirs = best_of(3, index), best_of(3, lambda: list(ordered_map(histogram, paths)))
    rates = (f"{len(paths) / seconds:,.0f}" for seconds in (ours, theirs))
    return name, *rates, f"{theirs / ours:.2f}×", f"{sizes[-1] / len(paths):,.0f}"


data, scratch = arguments(__doc__).data, use_scratch_cache()
cv2.setNumThreads(1)  # the loop itself is spread over the cores
folders = {
    "6 to 16 Mpx, baseline, quality 90": resaved("baseline", quality=90),
    "the same at quality 96, 4:2:2": resaved("fine", quality=96, subsampling=1),
    "the same, progressive, quality 90": resaved("progressive", quality=90, progressive=True),
    "384×256": data / "corel1k",
}
table(
    ["JPEG files", "gausswire, photos/s", "OpenCV, photos/s", "Ratio", "Index bytes a photo"],
    (row(*entry) for entry in folders.items()),
)
