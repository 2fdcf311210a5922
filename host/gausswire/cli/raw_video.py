"""`count` and `segment` on raw video, a frame at a time."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.files import replacing
from gausswire_hdl.spec.errors import GausswireError

from ..devices import open_device
from ..model.model import Model
from ..outputs import Kind, kind_of
from ..pictures.picture import MAX_PIXELS
from ..progress import progress_bar

DECODING = "ffmpeg -i VIDEO -f rawvideo -pix_fmt rgb24 -"


def read_frames(name: str, size: tuple[int, int]) -> Iterator[NDArray[np.uint8]]:
    """Each frame reuses one array."""
    width, height = size
    if width * height > MAX_PIXELS:
        raise GausswireError(f"a frame may have {MAX_PIXELS:,} pixels; give a smaller --raw size")
    if name == "-" and sys.stdin.isatty():
        raise GausswireError(f"nothing is piped in; try: {DECODING}")
    shown = "standard input" if name == "-" else name
    frame = np.empty((height, width, 3), np.uint8)
    with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as source:
        if not (start := source.peek(1)):  # pyright: ignore
            raise GausswireError(f"{shown} has no frames; check the program that writes it")
        if kind_of(start) is Kind.VIDEO:
            raise GausswireError(f"{shown} is an encoded video, not raw frames; try: {DECODING}")
        while filled := source.readinto(frame):  # pyright: ignore
            if filled < frame.nbytes:
                raise GausswireError(
                    f"the video ends {filled:,} bytes into a frame of {frame.nbytes:,}; "
                    f"check that it is {width}x{height} and that its pixel format is rgb24"
                )
            yield frame


def count_video(model: Model, arguments: Namespace) -> int:
    """Results go out as frames come in. The JSON is one array, closed even if the video is cut."""
    with open_device(arguments.device, waveforms=arguments.vcd) as device:
        device.load(model)
        members = [f"member_{index + 1}" for index in range(len(model.members))]
        print("[" if arguments.json else "\t".join(["frame", "pixels", *members, "rejected"]))
        separator = ""
        try:
            for name in arguments.images:
                for number, frame in enumerate(read_frames(name, arguments.raw)):
                    counts = device.count(model.encoding.from_rgb(frame))
                    if arguments.json:
                        row = {"path": name, "frame": number, **asdict(counts)}
                        print(separator + json.dumps(row), flush=True)
                        separator = ","
                    else:
                        cells = number, counts.pixels, *counts.accepted, counts.rejected
                        print(*cells, sep="\t", flush=True)
        finally:
            if arguments.json:
                print("]")
    return 0


def segment_video(model: Model, arguments: Namespace) -> None:
    from ..pictures.drawing import draw

    if arguments.output == "-" and sys.stdout.isatty():
        raise GausswireError("raw video would flood the terminal; pipe it on, or name a file")
    with ExitStack() as stack:
        device = stack.enter_context(open_device(arguments.device, waveforms=arguments.vcd))
        device.load(model)
        advance = stack.enter_context(progress_bar(None, "frame"))
        sink, colours = sys.stdout.buffer, model.member_colours
        if arguments.output != "-":
            sink = stack.enter_context(stack.enter_context(replacing(arguments.output)).open("wb"))
        for frame in read_frames(arguments.image, arguments.raw):
            masks = device.label(model.encoding.from_rgb(frame))
            sink.write(draw(frame, masks, arguments.style, colours).data)
            sink.flush()
            advance(1)
