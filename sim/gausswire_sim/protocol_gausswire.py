"""pyserial's handler for `gausswire://BOARD`, a blank virtual board."""

from typing import Any
from urllib.parse import urlsplit

from gausswire_boards.boards.catalog import find_board

from .pins import PinChip
from .port import VirtualPort


class Serial(VirtualPort):
    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(None, *args, **settings)

    def open(self) -> None:
        self.chip = PinChip.from_gateware(find_board(urlsplit(str(self.port)).netloc).core)
        self.is_open = True
