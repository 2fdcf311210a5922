"""Rank a folder's pictures by likeness."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import GausswireError
from . import options
from .output import print_json, print_table

if TYPE_CHECKING:
    from ..search.library import Hit

log = logging.getLogger("gausswire")


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("reference", nargs="?", metavar="REFERENCE|MODEL")
    command.add_argument("folder", metavar="FOLDER")
    command.add_argument(
        "-t", "--top", type=options.positive, default=10, metavar="N", help="hits (10)"
    )
    options.add_measure(command)
    options.add_selection(command)
    command.add_argument(
        "--color",
        "--colour",
        action="append",
        help="find this colour, such as '#e07a1f'; repeatable",
    )
    command.add_argument(
        "--tolerance", type=float, metavar="LEVELS", help="how far in RGB from a --color (40)"
    )
    command.add_argument("--html", metavar="PAGE", help="also write the results as a web page")
    command.add_argument("-0", "--null", action="store_true", help="end each path with a NUL")
    options.add_device(command)
    options.add_dask(command)
    options.add_json(command)


def print_hits(hits: "list[Hit]", arguments: Namespace) -> None:
    if arguments.json:
        print_json([{"path": str(hit.path), "score": hit.score} for hit in hits])
    elif sys.stdout.isatty() and not arguments.null:
        print_table(["score", "path"], ([f"{hit.score:.4f}", hit.path] for hit in hits))
    else:
        for hit in hits:
            if arguments.null or "\n" not in str(hit.path):
                print(hit.path, end="\0" if arguments.null else "\n")
            else:  # it would read as two paths
                log.warning("left out %s, whose name has a line break; use -0 or --json", hit.path)


def run(arguments: Namespace) -> None:
    from gausswire_hdl.files import write_atomically

    from ..devices import open_device
    from ..outputs import Kind, check_outputs
    from ..pictures.labels import LabelChoice
    from ..pictures.selection import masks_for
    from ..search.library import Library
    from ..search.query import DEFAULT_TOLERANCE, make_query, palette_model

    reference = title = arguments.reference
    if (reference is None) == (arguments.color is None):
        raise GausswireError("give either a REFERENCE or --color, and then the FOLDER")
    if arguments.color:
        tolerance = DEFAULT_TOLERANCE if arguments.tolerance is None else arguments.tolerance
        reference, title = palette_model(arguments.color, tolerance), ", ".join(arguments.color)
    elif arguments.tolerance is not None:
        raise GausswireError("--tolerance is for typed colours; add --color or leave it out")
    (mask,) = masks_for([title], arguments.mask)
    outputs = {Kind.PAGE: arguments.html, Kind.WAVEFORMS: arguments.vcd}
    check_outputs(outputs, [arguments.reference, mask])
    with (
        open_device(arguments.device, waveforms=arguments.vcd) as device,
        Library(arguments.folder, device, dask=arguments.dask, progress=True) as library,
    ):
        choice = LabelChoice.of(arguments.classes, arguments.ignore)
        paper = arguments.measure == "paper"
        query = make_query(reference, arguments.region, mask, choice, paper=paper)
        hits = library.answer(query, arguments.top, arguments.measure)
        if arguments.html:
            from ..search.page import results_page

            write_atomically(arguments.html, results_page(Path(title).name, query, hits, device))
    print_hits(hits, arguments)
