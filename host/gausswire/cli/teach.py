"""Learn these colours and not those, from strokes."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import GausswireError
from . import options
from .output import printable

log = logging.getLogger("gausswire")


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument(
        "files",
        nargs="*",
        metavar="IMAGE MARKS",
        help="a photo, and a copy painted green for yes and red for no (or a palette PNG: 1 and 2)",
    )
    options.add_labels(command, "the strokes that say yes, in place of green")
    command.add_argument("--from", dest="start", metavar="MODEL", help="go on from this model")
    command.add_argument("--wide", action="store_true", help="use 26-bit terms, to equal float")
    command.add_argument("--preview", metavar="PICTURE", help="default: MODEL's name.preview.png")
    options.add_output(command, "MODEL", "the model file to write")


def preview_path(arguments: Namespace) -> str | None:
    from ..pictures.drawing import is_our_picture, picture_format

    output = Path(arguments.output)
    preview = arguments.preview or str(output.parent / f"{output.stem}.preview.png")
    picture_format(preview)
    if not arguments.preview and Path(preview).is_file() and not is_our_picture(preview):
        log.warning("left %s alone, as gausswire did not write it; use --preview NAME", preview)
        return None
    return preview


def run(arguments: Namespace) -> None:
    from gausswire_hdl.spec.number import STANDARD

    from ..devices import open_device
    from ..learn.teaching import WIDE, ColourLearner
    from ..model.model import load
    from ..outputs import Kind, check_outputs
    from ..pictures.drawing import dim_rejected, save_picture
    from ..pictures.labels import LabelChoice
    from ..pictures.marks import read_marks
    from ..pictures.reading import read_picture

    files = arguments.files
    if len(files) % 2 or not (files or arguments.start):
        raise GausswireError("name each picture and then its marks: IMAGE MARKS [IMAGE MARKS ...]")
    preview = preview_path(arguments)
    check_outputs({Kind.MODEL: arguments.output, Kind.PICTURE: preview}, files)

    start = load(arguments.start) if arguments.start else None
    learner, picture = ColourLearner(start), None
    choice = LabelChoice.of(arguments.classes, arguments.ignore)
    for image, marks in zip(files[::2], files[1::2], strict=True):
        picture = read_picture(image)
        learner.learn(*read_marks(marks, picture, choice))
    number = WIDE if arguments.wide else start.number if start else STANDARD
    model, differing = learner.model(number)
    model.save(arguments.output)
    print(
        f"{printable(arguments.output)}: {model.constants.terms} support vectors; "
        f"hardware and float differ on {differing} of 16,777,216 colours"
    )
    if picture and preview:
        with open_device("cpu") as engine:
            engine.load(model)
            masks = picture.zero_where_transparent(engine.label(picture.rgb))
        save_picture(dim_rejected(picture.rgb, masks), preview)
        print(f"{printable(preview)}: the pixels that it accepts")
