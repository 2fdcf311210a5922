"""What several commands do with their arguments."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ..devices import Device, open_device
from ..model import Model
from ..model_file import load
from ..pictures.folders import list_pictures
from ..pictures.labels import LabelChoice


def expand_folders(names: Iterable[str]) -> list[str]:
    return [
        path for name in names for path in (list_pictures(name) if Path(name).is_dir() else [name])
    ]


def colour_model(path: str) -> Model:
    model = load(path)
    model.channel_order()
    return model


def chosen_device(arguments: Namespace) -> Device:
    return open_device(arguments.device, waveforms=arguments.vcd)


def label_choice(arguments: Namespace) -> LabelChoice:
    return LabelChoice.of(arguments.classes, arguments.ignore)
