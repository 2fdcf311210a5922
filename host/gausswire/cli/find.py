"""`search`, `index` and `evaluate`."""

import logging
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gausswire_boards.files import write_atomically
from gausswire_hdl.spec.errors import GausswireError

from ..outputs import Kind, check_outputs
from ..pictures.selection import masks_for
from ..search.library import Library
from ..search.query import DEFAULT_TOLERANCE, make_query, palette_model
from .inputs import chosen_device, label_choice
from .output import print_json, print_table

log = logging.getLogger("gausswire")


def search(arguments: Namespace) -> None:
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
        chosen_device(arguments) as device,
        Library(arguments.folder, device, dask=arguments.dask, progress=True) as library,
    ):
        choice, paper = label_choice(arguments), arguments.measure == "paper"
        query = make_query(reference, arguments.region, mask, choice, paper=paper)
        hits = library.answer(query, arguments.top, arguments.measure)
        if arguments.html:
            from ..search.page import results_page

            write_atomically(arguments.html, results_page(Path(title).name, query, hits, device))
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


def show_indexes(arguments: Namespace) -> None:
    from ..search.upkeep import list_indexes, prune_indexes

    summaries = list(prune_indexes() if arguments.prune else list_indexes())
    if arguments.json:
        print_json([asdict(summary) for summary in summaries])
        return
    rows = [
        [
            each.pictures,
            each.removed,
            f"{each.bytes / 1e6:.1f}",
            each.state,
            each.folder or each.index,
        ]
        for each in summaries
    ]
    table = [["pictures", "removed", "MB", "state", "folder"], *rows]
    header, *rows = table if arguments.prune else ([row[0], *row[2:]] for row in table)
    print_table(header, rows)


def index(arguments: Namespace) -> None:
    if [arguments.folder is not None, arguments.list, arguments.prune].count(True) != 1:
        raise GausswireError("give one of a FOLDER, --list and --prune")
    if arguments.folder is None:
        return show_indexes(arguments)
    with Library(arguments.folder, dask=arguments.dask, progress=True) as library:
        changes, path = library.update(), library.index.path
    if arguments.json:
        print_json({**asdict(changes), "index": str(path), "bytes": path.stat().st_size})
    else:
        print(
            f"{changes.pictures:,} pictures indexed: {changes.decoded:,} read, "
            f"{changes.reused:,} moved or touched, {changes.removed:,} gone, "
            f"{changes.skipped:,} skipped"
        )


def evaluate(arguments: Namespace) -> None:
    from ..search import evaluation

    with Library(arguments.folder, refresh=False, progress=True) as library:

        def find(reference: Any, top: int) -> list[Path]:
            return [hit.path for hit in library.search(reference, top, measure=arguments.measure)]

        if arguments.measure != "paper":
            library.update()
        library.progress = False
        result = evaluation.evaluate(arguments.folder, find, arguments.queries)
    if arguments.json:
        print_json(result)
        return
    rows = ([name, f"{share:.3f}"] for name, share in result["categories"].items())
    print_table(["category", "maj@5"], rows, text_column=0)
    print(
        f"\n{result['queries']:,} queries: maj@5 {result['maj_at_5']:.3f}, "
        f"P@20 {result['p_at_20']:.3f}, mAP {result['map']:.3f}\n"
        f"a deformed copy finds its original first: {result['deformed_first']:.1%}"
    )
