"""What a CSV file's first lines say: its delimiter, its header, and where its samples begin."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gausswire_hdl.spec.errors import GausswireError

from .columns import Features, channel_of

DELIMITERS = "\t;|, "
NUMBER_LIKE = re.compile(r"[-+−]?([.,]?\d[\d.,'’\s]*(e[-+]?\d+)?%?|inf(inity)?)", re.IGNORECASE)
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", "."}
COMMENT = "# "
"""As NumPy writes comments and its header."""


class Row(NamedTuple):
    line: int
    """Where it ends in the file, from 1."""
    cells: list[str]


class Layout(NamedTuple):
    delimiter: str
    header: list[str]
    rows: list[list[str]]
    """The first few samples."""
    columns: int
    """Without those at the end that are empty, as after a delimiter that ends each line."""
    lines_above: int


def split_rows(
    lines: Iterable[str], delimiter: str, first_line: int = 1, keep_blank: bool = False
) -> Iterator[Row]:
    """A comment counts as a blank line."""
    text = ("" if line.startswith(COMMENT) else line.strip(" \n") + "\n" for line in lines)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    rows = (cells or [""] for cells in reader if cells or keep_blank)
    return (Row(first_line - 1 + reader.line_num, cells) for cells in rows)


def count_numbers(cells: Sequence[str]) -> int:
    return sum(bool(NUMBER_LIKE.fullmatch(cell.strip())) for cell in cells)


def choose_delimiter(lines: Sequence[str], features: int) -> str:
    """The first under which a row has enough numbers; failing that, the first that splits any."""
    tables = {delimiter: list(split_rows(lines, delimiter)) for delimiter in DELIMITERS}

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [row.cells for row in tables[delimiter]]
        full_rows = sum(count_numbers(cells) >= features for cells in rows)
        return full_rows, max(map(count_numbers, rows), default=0) * (not full_rows)

    return max(DELIMITERS, key=merit)


def could_be_names(cells: Sequence[str], features: Features) -> bool:
    names = {cell.strip() for cell in cells if cell.strip().casefold() not in MISSING}
    if features.names and names >= set(features.names):  # they may be numbers, like wavelengths
        return True
    has_index = len(cells) > 1 and cells[0] == "" and bool(names)
    return len(names) + has_index >= min(features.size, len(cells)) and not count_numbers(cells)


def mentions_features(cells: Sequence[str], features: Features) -> bool:
    wanted = {name.casefold() for name in features.names or ()}
    names = [cell.strip().casefold() for cell in cells]
    return bool(wanted.intersection(names)) or sum(map(bool, map(channel_of, names))) >= 2


def is_numbered_header(row: Row, features: Features, has_header: bool | None) -> bool:
    """A data frame with no column names numbers them from 0."""
    names = row.cells[1:] if row.cells[0] == "" else row.cells
    size = max(features.size, 2)
    if has_header is None and names[:size] == [str(number) for number in range(size)]:
        if names is row.cells:
            raise GausswireError(
                f"line {row.line} could be a header that numbers the columns, or a sample; "
                "say which with --header or --no-header"
            )
        return True
    return bool(has_header)


def commented_header(lines: Sequence[str], delimiter: str, features: Features) -> list[str]:
    comments = [line.removeprefix(COMMENT) for line in lines if line.startswith(COMMENT)]
    rows = [row.cells for each in (delimiter, ",") for row in split_rows(comments, each)]
    return next((cells for cells in rows if mentions_features(cells, features)), [])


def find_layout(lines: Sequence[str], features: Features, has_header: bool | None) -> Layout:
    """Only titles above a header are passed over. Any other line must be a sample."""
    delimiter = choose_delimiter(lines, features.size)
    rows = list(split_rows(lines, delimiter))
    full = [place for place, row in enumerate(rows) if count_numbers(row.cells) >= features.size]
    # A row with too few numbers is a sample too, of which the user must hear.
    full = full or [place for place, row in enumerate(rows) if count_numbers(row.cells)]
    if not full:
        raise GausswireError("it has no rows of numbers; save it as CSV, one sample to a row")
    first, width = full[0], len(rows[full[0]].cells)

    headers = [
        place
        for place, (_, cells) in enumerate(rows[: first + 1])
        if 2 * len(cells) > width and could_be_names(cells, features) and has_header is not False
    ]
    headers = [at for at in headers if mentions_features(rows[at].cells, features)] or headers
    if not headers and is_numbered_header(rows[first], features, has_header):
        headers = [first]
    if headers:
        above, header = rows[headers[0]]
    else:
        titles = list(itertools.takewhile(lambda row: is_title(row.cells, width), rows))
        above = titles[-1].line if titles else 0
        header = commented_header(lines[: rows[first].line], delimiter, features)
    return layout_below(above, [name.strip() for name in header], rows, delimiter)


def layout_below(above: int, header: list[str], rows: list[Row], delimiter: str) -> Layout:
    if not (samples := [row for row in rows if row.line > above]):
        raise GausswireError("it has a header but no samples; add some")
    line, width = samples[0].line, len(samples[0].cells)
    table = [header, *(row.cells for row in samples if len(row.cells) == width)]
    columns = max(
        (at + 1 for cells in table for at, cell in enumerate(cells) if cell), default=width
    )
    if header and columns > min(len(header), width):
        raise GausswireError(f"line {line} has {width} cells, not {len(header)}; correct it")
    # In a table of one column, a blank line below the header is a sample that is missing.
    lines_above = above if header and above else line - 1
    return Layout(delimiter, header[:columns], table[1:], columns, lines_above)


def is_title(cells: Sequence[str], width: int) -> bool:
    is_text = cells[0].strip().casefold() not in MISSING and not count_numbers(cells[:1])
    return is_text and len(cells) < width
