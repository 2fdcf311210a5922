"""Results on standard output."""

from collections.abc import Iterable, Mapping, Sequence


def printable(text: object) -> str:
    """Control characters in a file's name must not reach the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def print_json(value: object) -> None:
    import json

    print(json.dumps(value))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], text_column: int = -1
) -> None:
    """Numbers align to the right, and one column of text to the left."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [cell.rjust(width) for cell, width in zip(line, widths, strict=True)]
        cells[text_column] = line[text_column].ljust(widths[text_column])
        print("  ".join(cells).rstrip())


def print_rate(report: Mapping[str, object]) -> None:
    print(f"core: {report['worst_case_mpx_per_s']:.4g} million samples a second, for any content")
