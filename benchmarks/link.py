"""The virtual iCEBreaker's link in simulated time, with the bridge's latency.

`--part` chooses among `photos`, `fullsize`, `noise` and `sweep`. The sweep takes many minutes.
"""

from pathlib import Path

import numpy as np

from common import arguments, table
from gausswire import ColorEnsemble, open_device, read_picture
from gausswire.devices.sweep import verify_device
from gausswire.pictures.folders import list_pictures


def row(name, pictures, skips_repeats=True):
    with open_device("sim") as board, open_device("cpu") as engine:
        board.skips_repeats = skips_repeats
        board.load(model)
        engine.load(model)
        start, total = board.port.seconds, 0
        for pixels in pictures:
            assert board.count(pixels) == engine.count(pixels)
            total += len(pixels)
        return name, f"{total:,}", f"{total / (board.port.seconds - start) / 1e6:.3f}"


def pixels_of(paths):
    return (read_picture(path).pixels for path in paths)


def rows():
    if "noise" in options.part:
        noise = np.random.default_rng(0).integers(0, 256, (640 * 480, 3), np.uint8)
        yield row("VGA noise", [noise])
        yield row("VGA noise, sending every pixel", [noise], skips_repeats=False)
    if "fullsize" in options.part:
        for path in list_pictures(options.data / "fullsize"):
            yield row(Path(path).name, pixels_of([path]))
    if "photos" in options.part:
        yield row("corel1k", pixels_of(list_pictures(options.data / "corel1k")))


options = arguments(__doc__, part="noise,fullsize,photos,sweep")
model = ColorEnsemble().fit(read_picture(options.data / "corel1k/flowers/600.jpg").pixels).model_
table(["Counting", "Pixels", "Mpx/s"], rows())
if "sweep" in options.part:
    with open_device("sim") as board:
        board.load(model)
        print(verify_device(board))
