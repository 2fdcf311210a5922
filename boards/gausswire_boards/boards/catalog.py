"""The boards, by name."""

from gausswire_hdl.spec.errors import GausswireError

from . import icebreaker, icesugar, ulx3s
from .board import Board

BOARDS = {board.name: board for board in (icebreaker.BOARD, icesugar.BOARD, *ulx3s.BOARDS)}


def find_board(name: str) -> Board:
    if name not in BOARDS:
        raise GausswireError(f"there is no board {name!r}; choose from {', '.join(BOARDS)}")
    return BOARDS[name]
