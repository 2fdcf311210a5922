"""`predict`."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from ..model import Floats, Model
from ..model_file import load
from ..outputs import Kind, check_outputs
from ..progress import progress_bar
from ..tables.csv_file import read_table
from .inputs import chosen_device
from .output import printable

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def table_blocks(model: Model, arguments: Namespace) -> Iterator[Floats]:
    columns = arguments.columns and arguments.columns.split(",")
    return read_table(arguments.table, model.features, columns, arguments.decimal, arguments.header)


def as_cell(label: object) -> str:
    """One line of CSV, which neither a terminal nor a spreadsheet will run."""
    text = printable(label)
    if text.startswith(tuple("=+-@")) and len(text) > 1 and not NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if not text or set(text) & set(',"') else text


def predict(arguments: Namespace) -> None:
    check_outputs({Kind.WAVEFORMS: arguments.vcd}, [arguments.model, arguments.table])
    model = load(arguments.model)
    with chosen_device(arguments) as device, progress_bar(None, "row") as device.progress:
        device.load(model)
        # Nothing is printed until every row has been read.
        decisions = [device.label(rows) != 0 for rows in table_blocks(model, arguments)]

    spell, separator = (json.dumps, ", ") if arguments.json else (as_cell, "\n")
    texts = np.array([spell(label) for label in np.array(model.labels or (-1, 1)).tolist()], object)
    sys.stdout.write("[" if arguments.json else "")
    for place, accepted in enumerate(filter(len, decisions)):
        sys.stdout.write(separator * (place > 0) + separator.join(texts[accepted.view(np.uint8)]))
    print("]" if arguments.json else "")
