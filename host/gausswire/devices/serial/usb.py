"""Telling our boards' serial ports from other people's devices, without opening any."""

import re
from typing import Any

from serial.tools import list_ports

from gausswire_boards.boards.board import Board
from gausswire_boards.boards.catalog import BOARDS

CHANNELS = {"0": 0, "1": 1, "A": 0, "B": 1}


def interface_number(port: Any) -> int | None:
    """Which of a two-port bridge's ports this is. pyserial has no field for that."""
    if found := re.search(r":.*\.(\d)$", port.location or ""):  # Linux: 1-3:1.1
        return int(found[1])
    # macOS ends the port's name with its channel, and Windows its serial number.
    name = port.device if "usbserial" in port.device else port.serial_number
    return CHANNELS.get((name or "")[-1:])


def ports_with_known_bridges() -> list[tuple[Any, Board]]:
    """Each port that could be a board's UART, with the first board that has such a bridge."""
    found = []
    for port in sorted(list_ports.comports(), key=lambda port: port.device):
        for board in BOARDS.values():
            usb = board.usb
            if (port.vid, port.pid) == (usb.vendor_id, usb.product_id):
                if usb.interface is None or interface_number(port) in (usb.interface, None):
                    found.append((port, board))
                break
    return found


def names_itself(port: Any, board: Board) -> bool:
    return (port.product or "").casefold().startswith(board.usb.product_name.casefold())


def board_ports() -> dict[str, Board]:
    """The ports that say they are boards. No other is opened unless the user names it."""
    return {
        port.device: board
        for port, board in ports_with_known_bridges()
        if names_itself(port, board)
    }


def advice_without_board() -> str:
    names = [port.device for port, _ in ports_with_known_bridges()]
    if names:
        return (
            f"no port says that it is a board, though {', '.join(names)} has a board's USB bridge; "
            "if that is your board, name it with --device"
        )
    return "no board is attached; plug one in, name its port with --device, or use --device sim"
