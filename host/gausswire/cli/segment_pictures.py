"""`segment` on a picture or a folder."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gausswire_hdl.spec.number import Integers

from ..answers.classifier import Classifier
from ..answers.painter import Painter
from ..answers.scores import accuracy, class_scores, confusion
from ..devices import open_device
from ..errors import GausswireError
from ..model.model import ACCEPTED, Model
from ..outputs import Kind, check_outputs, is_same_file
from ..parallel import ordered_map
from ..pictures.drawing import is_our_picture, picture_format, save_picture
from ..pictures.folders import list_pictures, masks_for, warn_skipped
from ..pictures.labels import LabelChoice
from ..pictures.masks import read_mask
from ..pictures.picture import UnreadablePicture
from ..pictures.reading import read_picture
from ..progress import progress_bar
from .output import print_json, print_table, printable

KEEP_LABELS = ("PNG", "TIFF", "BMP")


def names_a_folder(output: str) -> bool:
    return Path(output).is_dir() or output.endswith(("/", os.sep))


def check_derived_names(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists() and not (path.is_file() and is_our_picture(path)):
            raise GausswireError(
                f"{path} is in the way, and gausswire did not write it; choose another folder"
            )


def check_output_folder(output: str, inputs: Iterable[str | None]) -> None:
    if Path(output).is_file() or (Path(output).suffix and not names_a_folder(output)):
        raise GausswireError(
            f"{output} is a file's name, and there are several to write; name a folder"
        )
    if any(is_same_file(output, each) for each in inputs if each):
        raise GausswireError(f"{output} is also an input; choose another folder to write")


def outputs_in_folder(paths: list[str], source: str, output: str) -> list[Path]:
    """Each at its picture's place, as a PNG. `a.jpg` beside `a.png` gives `a.jpg.png`."""
    names = [Path(path).relative_to(source) for path in paths]
    uses = Counter(str(name.with_suffix("")).casefold() for name in names)
    return [
        Path(output, name.with_suffix(".png"))
        if uses[str(name.with_suffix("")).casefold()] == 1
        else Path(output, f"{name}.png")
        for name in names
    ]


def plan_files(arguments: Namespace) -> tuple[list[str], list[Path | None], str]:
    """The pictures, where each one's result goes, and the style."""
    source, output, inputs = arguments.image, arguments.output, [arguments.image, arguments.truth]
    is_folder = Path(source).is_dir()
    is_one_file = output and not (is_folder or names_a_folder(output))
    written = {Kind.PICTURE: output if is_one_file else None, Kind.WAVEFORMS: arguments.vcd}
    check_outputs(written, [arguments.model, *inputs])
    paths = list_pictures(source, [output, arguments.truth]) if is_folder else [source]
    if not output:
        return paths, [None] * len(paths), "labels"
    if not is_one_file:
        check_output_folder(output, inputs)
        outputs = outputs_in_folder(
            paths, source if is_folder else str(Path(source).parent), output
        )
        check_derived_names(outputs)
        if not is_folder:
            check_outputs({Kind.PICTURE: outputs[0]}, inputs)
        return paths, [*outputs], arguments.style or "labels"
    if picture_format(output) not in KEEP_LABELS and arguments.style == "labels":
        raise GausswireError(f"{output} would not keep the labels' numbers; end the name in .png")
    return paths, [Path(output)], arguments.style or "photo"


def truth_choice(model: Model, arguments: Namespace) -> LabelChoice:
    """The labels of the model's classes in the true masks: those given, or else those taught."""
    choice, names = LabelChoice.of(arguments.classes, arguments.ignore), model.class_names
    if not model.classes.are_named or (len(names) == 1 and not choice.named):
        if len(choice.named) > 1:
            raise GausswireError("the model has one class; give --class its labels, with no names")
        taught = model.origin.labels.get(names[0], [])
        return LabelChoice(choice.classes or [n for n in taught if n.isdecimal()], choice.ignore)
    if (choice.classes and not choice.named) or choice.by_name.keys() - set(names):
        raise GausswireError(
            f"the model's classes are {', '.join(names)}; name them, as in --class {names[0]}=1"
        )
    taught = {name: model.origin.labels.get(name) or [n] for n, name in enumerate(names, 1)}
    return choice.after(taught)


def print_scores(table: Integers, names: list[str], arguments: Namespace) -> None:
    scores = {name: class_scores(table, place) for place, name in enumerate(names)}
    if arguments.json:
        print_json({"accuracy": accuracy(table), "classes": scores})
    elif names == [ACCEPTED] and not Path(arguments.image).is_dir():
        print(", ".join(f"{name} {value:.4f}" for name, value in scores[ACCEPTED].items()))
    else:
        rows = (
            [name, pixels, *(f"{value:.4f}" for value in scores[name].values())]
            for name, pixels in zip(names, table.sum(axis=1)[1:], strict=True)
        )
        print_table(["class", "true pixels", "precision", "recall", "IoU"], rows, text_column=0)
        print(f"accuracy {accuracy(table):.4f}, of {table.sum():,} labelled pixels")


def segment_pictures(model: Model, arguments: Namespace) -> int:
    paths, outputs, style = plan_files(arguments)
    truths, choice = masks_for(paths, arguments.truth), truth_choice(model, arguments)
    names = model.class_names if model.classes.are_named else [ACCEPTED]
    table, done = np.zeros((len(names) + 1,) * 2, np.int64), 0

    def segment(index: int) -> Integers | None:
        try:
            picture = read_picture(paths[index])
        except UnreadablePicture as error:
            if paths == [arguments.image]:
                raise
            return warn_skipped(paths[index], error.reason)
        truth = read_mask(truths[index], picture, choice) if arguments.truth else None
        painted = painter.paint(picture)
        if output := outputs[index]:
            if output != Path(arguments.output):
                output.parent.mkdir(parents=True, exist_ok=True)
            save_picture(painted.image, output)
        return 0 * table if truth is None else confusion(truth, painted.classes, len(names))

    with (
        open_device(arguments.device, waveforms=arguments.vcd) as device,
        progress_bar(len(paths), "picture", len(paths) > 1) as advance,
        progress_bar(None, "px", len(paths) == 1) as device.progress,
    ):
        painter = Painter(Classifier(model, device), style, arguments.smooth)
        for found in ordered_map(segment, range(len(paths))):
            advance(1)
            if found is not None:
                table, done = table + found, done + 1
    if arguments.output and style == "labels" and not arguments.json:
        legend = ", ".join(f"{number} {name}" for number, name in enumerate(["none", *names]))
        print(printable(f"{arguments.output}: labels {legend}"))
    if arguments.truth:
        print_scores(table, names, arguments)
    return int(not done)
