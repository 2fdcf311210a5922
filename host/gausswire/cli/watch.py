"""Show a camera build's counters as frames arrive."""

import itertools
import json
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..errors import GausswireError
from . import options
from .output import printable

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..arrays import Pixels
    from ..devices.camera import Frame
    from ..model.model import Model

LINE_WIDTH = 110
"""Enough to cover the last frame's line."""


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("model", nargs="?", metavar="MODEL", help="load this model first")
    command.add_argument("--device", default="auto", help="auto (default), sim or a serial port")
    command.add_argument("--frames", type=options.positive, metavar="N", help="stop after N frames")
    command.add_argument("--snapshot", metavar="PICTURE", help="save one small frame, and stop")
    command.add_argument("--play", nargs="+", metavar="IMAGE", help="what sim's sensor sees")
    command.add_argument("--json", action="store_true", help="print a line of JSON for each frame")


def scenes_to_play(paths: list[str]) -> "Iterator[Pixels]":
    from ..pictures.reading import read_picture
    from .demo import SAMPLE_PHOTOS, sample_photo

    if paths:
        return (read_picture(path).rgb for path in paths)
    return map(sample_photo, SAMPLE_PHOTOS)


def describe(frame: "Frame", model: "Model | None") -> dict[str, object]:
    from dataclasses import asdict, replace

    from ..search.paper_measure import paper_score

    fields = {"frame": frame.number, "good": frame.counts is not None, "problem": frame.problem}
    fields |= {"triggered": frame.triggered, "model_checksum": frame.model_checksum}
    if frame.counts:
        fields |= {**asdict(frame.counts), "share": 1 - frame.counts.rejected / frame.counts.pixels}
    if frame.counts and model:
        accepted = fields["accepted"] = frame.counts.accepted[: len(model.members)]
        if model.origin.signature is not None:
            counts = replace(frame.counts, accepted=accepted)
            fields["match"] = paper_score(counts, model.signature)
    return fields


def as_text(fields: dict) -> str:
    text = f"frame {fields['frame']:5}  "
    if not fields["good"]:
        return text + f"not counted: {fields['problem']}"
    text += f"accepted {fields['share']:6.1%}  "
    text += f"match {fields['match']:.3f}  " if "match" in fields else ""
    text += " ".join(f"{count:6}" for count in fields["accepted"])
    return text + ("  TRIGGERED" if fields["triggered"] else "")


def run(arguments: Namespace) -> None:
    from gausswire_hdl.spec import records

    from ..devices import open_device
    from ..devices.camera import Camera
    from ..model.model import load
    from ..outputs import Kind, check_outputs
    from ..pictures.folders import expand_folders

    if arguments.play and arguments.device != "sim":
        raise GausswireError("--play feeds the simulated sensor; add --device sim")
    paths = expand_folders(arguments.play or [])
    check_outputs({Kind.PICTURE: arguments.snapshot}, [arguments.model, *paths])
    if arguments.snapshot:
        from ..pictures.drawing import picture_format

        picture_format(arguments.snapshot)
    model = load(arguments.model) if arguments.model else None
    scenes = scenes_to_play(paths) if arguments.device == "sim" else None
    with open_device(arguments.device, scenes=scenes) as board:
        camera = Camera(board)
        if model:
            board.link_status().config.check_fits(model.constants)
            board.load(model)
        if arguments.snapshot:
            from ..pictures.drawing import save_picture

            save_picture(camera.snapshot(), arguments.snapshot)
            print(f"saved {printable(arguments.snapshot)}")
            return
        frames = camera.frames()
        if model:  # reports from before the change are still queued
            checksum = records.checksum(model.constants)
            frames = (frame for frame in frames if frame.model_checksum == checksum)
        in_place = sys.stdout.isatty() and not arguments.json and not arguments.frames
        for frame in itertools.islice(frames, arguments.frames):
            fields = describe(frame, model)
            line = json.dumps(fields) if arguments.json else as_text(fields)
            print(
                line.ljust(LINE_WIDTH) if in_place else line,
                end="\r" if in_place else "\n",
                flush=True,
            )
