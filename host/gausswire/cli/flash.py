"""Write a built bitstream to the attached board."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("folder", metavar="DIR")


def run(arguments: Namespace) -> None:
    from gausswire_boards.flash import flash

    board = flash(Path(arguments.folder))
    note = f", where {board.setup_note}" if board.setup_note else ""
    print(f"flashed the {board.name}{note}; check it with `gausswire doctor`")
