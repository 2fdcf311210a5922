"""`teach`."""

import logging
from argparse import Namespace
from pathlib import Path

from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import STANDARD

from ..devices import open_device
from ..model_file import load
from ..outputs import Kind, check_outputs
from ..painting import is_our_picture, label_picture, paint, picture_format, save_picture
from ..pictures.marks import read_marks
from ..pictures.reading import read_picture
from ..teaching import WIDE, Pupil
from .inputs import label_choice
from .output import printable

log = logging.getLogger("gausswire")


def teach(arguments: Namespace) -> None:
    files = arguments.files
    if len(files) % 2 or not (files or arguments.start):
        raise GausswireError("name each picture and then its marks: IMAGE MARKS [IMAGE MARKS ...]")
    output = Path(arguments.output)
    preview = arguments.preview or str(output.parent / f"{output.stem}.preview.png")
    picture_format(preview)
    if not arguments.preview and Path(preview).is_file() and not is_our_picture(preview):
        log.warning("left %s alone, as gausswire did not write it; use --preview NAME", preview)
        preview = None
    check_outputs({Kind.MODEL: output, Kind.PICTURE: preview}, files)

    start = load(arguments.start) if arguments.start else None
    pupil, picture = Pupil(start), None
    for image, marks in zip(files[::2], files[1::2], strict=True):
        picture = read_picture(image)
        pupil.study(*read_marks(marks, picture, label_choice(arguments)))
    model, differing = pupil.model(WIDE if arguments.wide else start.number if start else STANDARD)
    model.save(output)
    print(
        f"{printable(output)}: {model.constants.terms} support vectors; "
        f"hardware and float differ on {differing} of 16,777,216 colours"
    )
    if picture and preview:
        with open_device("cpu") as engine:
            engine.load(model)
            save_picture(paint(picture.rgb, label_picture(engine, picture), model), preview)
        print(f"{printable(preview)}: the pixels that it accepts")
