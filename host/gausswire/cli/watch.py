"""`watch`."""

import itertools
import json
import sys
from argparse import Namespace
from dataclasses import asdict, replace

import numpy as np
from PIL import Image, ImageOps

from gausswire_hdl.spec import records
from gausswire_hdl.spec.camera import CameraSettings
from gausswire_hdl.spec.errors import GausswireError

from ..camera import Camera, Frame
from ..devices import Device, open_device
from ..devices.serial_driver import SerialDriver
from ..model import Model
from ..model_file import load
from ..outputs import Kind, check_outputs
from ..painting import picture_format, save_picture
from ..pictures.reading import read_picture
from ..similarity import paper_score
from .inputs import expand_folders
from .output import printable


def virtual_camera(names: list[str] | None) -> Device:
    from gausswire_boards.icebreaker import BOARD
    from gausswire_boards.plan import plan_camera
    from gausswire_sim.port import VirtualPort
    from gausswire_sim.sensor import CameraChip, film

    if names:
        scenes = (read_picture(path).rgb for path in expand_folders(names))
    else:
        from sklearn.datasets import load_sample_image

        scenes = (np.asarray(load_sample_image(name)) for name in ("flower.jpg", "china.jpg"))
    settings = CameraSettings()
    size = settings.width, settings.height
    films = (film(np.asarray(ImageOps.fit(Image.fromarray(scene), size))) for scene in scenes)
    chip = CameraChip(plan_camera(BOARD, None, None), None, settings, itertools.cycle(films))
    return SerialDriver(VirtualPort(chip))


def describe(frame: Frame, model: Model | None) -> dict[str, object]:
    fields = {"frame": frame.number, "good": frame.counts is not None, "problem": frame.problem}
    fields |= {"triggered": frame.triggered, "model_checksum": frame.model_checksum}
    if frame.counts:
        fields |= {**asdict(frame.counts), "share": 1 - frame.counts.rejected / frame.counts.pixels}
    if frame.counts and model:
        accepted = fields["accepted"] = frame.counts.accepted[: len(model.members)]
        if model.signature is not None:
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


def watch(arguments: Namespace) -> None:
    if arguments.play and arguments.device != "sim":
        raise GausswireError("--play feeds the simulated sensor; add --device sim")
    if arguments.snapshot:
        inputs = [arguments.model, *expand_folders(arguments.play or [])]
        check_outputs({Kind.PICTURE: arguments.snapshot}, inputs)
        picture_format(arguments.snapshot)
    model = load(arguments.model) if arguments.model else None
    simulated = arguments.device == "sim"
    with virtual_camera(arguments.play) if simulated else open_device(arguments.device) as board:
        camera = Camera(board)
        if model:
            camera.board.config.check_fits(model.constants)
            board.load(model)
        if arguments.snapshot:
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
            print(line.ljust(110) if in_place else line, end="\r" if in_place else "\n", flush=True)
