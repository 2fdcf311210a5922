"""Finding and opening serial ports."""

import contextlib
import errno
from typing import Any

import serial

from gausswire_hdl.spec import protocol
from gausswire_hdl.spec.errors import GausswireError

from .driver import SerialDriver
from .handshake import BAUD_RATES
from .link import PORT_ERRORS
from .usb import advice_without_board, board_ports, ports_with_known_bridges

WRITE_TIMEOUT_SECONDS = 30


def advice_for(name: str, error: Exception) -> str:
    number = getattr(error, "errno", None)
    # On Windows pyserial gives only a text, and a port in use is "denied".
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{name} is in use by another program; close that program and try again"
    if number in (errno.EACCES, errno.EPERM):
        return f"you may not open {name}; on Linux, join its group (often dialout) and log in again"
    if number == errno.ENOENT or "FileNotFoundError" in str(error):
        return (
            f"there is no device {name!r}; choose cpu, sim, auto or a serial port. "
            "If the port vanished after flashing, plug the board in again"
        )
    return f"{name} does not work as a serial port ({error}); try --device auto"


def open_port(name: str) -> SerialDriver:
    """`name` is a port, or any URL that pyserial knows."""
    try:
        port: Any = serial.serial_for_url(
            name, protocol.BASE_BAUD, exclusive=True, write_timeout=WRITE_TIMEOUT_SECONDS
        )
    except GausswireError:
        raise
    except (*PORT_ERRORS, ValueError) as error:
        raise GausswireError(advice_for(name, error)) from error
    # Each of these helps where it exists: Linux's 1 ms latency timer, and Windows' larger queue.
    with contextlib.suppress(AttributeError, ValueError, OSError, NotImplementedError):
        port.set_low_latency_mode(True)
    with contextlib.suppress(AttributeError):
        port.set_buffer_size(1 << 16)
    bridges = [] if "://" in name else ports_with_known_bridges()
    limits = [board.max_baud for listed, board in bridges if listed.device == name]
    return SerialDriver(port, min(limits, default=BAUD_RATES[0]))


def find_board_port() -> SerialDriver:
    problems = []
    for name in board_ports():
        try:
            return open_port(name)
        except GausswireError as error:
            problems.append(str(error))
    raise GausswireError(". ".join(problems) or advice_without_board())
