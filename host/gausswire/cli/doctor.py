"""`doctor`."""

from argparse import Namespace
from collections.abc import Callable

from gausswire_boards import tools
from gausswire_boards.catalog import BOARDS
from gausswire_boards.files import cache_folder
from gausswire_boards.flash import find_programmer
from gausswire_hdl.spec import records
from gausswire_hdl.spec.errors import GausswireError
from gausswire_sim.compiler import find_compiler

from ..devices import open_device
from ..devices.serial_driver import SerialDriver
from ..devices.usb import advice_without_board, board_ports
from ..model_file import load
from ..self_test import known_answer_model, self_test
from .output import printable


def report(verdict: str, subject: str, detail: object) -> None:
    print(f"{verdict:4}  {subject}: {printable(detail)}", flush=True)


def check_optional(subject: str, check: Callable[[], object]) -> None:
    try:
        report("ok", subject, check() or "installed")
    except (GausswireError, OSError) as error:
        report("note", subject, error)


def check_board(name: str, arguments: Namespace) -> None:
    with open_device(name) as board:
        if not isinstance(board, SerialDriver):
            raise GausswireError("that is not a board; choose auto, sim or a serial port")
        config, held = board.config, board.held_checksum
        size = f"{config.comparators} comparators, {config.members} × {config.terms} terms"
        report("ok", name, f"{size}, {config.number}, at {board.port.baudrate:,} baud")
        if config.folded and not arguments.model:
            raise GausswireError("its model is folded in; name that model with --model to test it")
        model = load(arguments.model) if arguments.model else known_answer_model(config)
        samples, rate = self_test(board, model)
        report("ok", "known answers", f"{samples:,} masks and their counters are right")
        resent = f"{board.link.retries} requests sent again"
        report("ok", "link", f"{rate:,.0f} samples a second, {resent}")
        if held not in (None, records.checksum(model.constants)):
            report("note", "model", "the test replaced it; power-cycle the board to restore it")


def doctor(arguments: Namespace) -> int:
    """Fails if a board that is attached or named fails. Tools that are missing are only noted."""
    check_optional("cache", lambda: cache_folder(""))
    check_optional("FPGA tools", tools.require_tools)
    check_optional("C++ compiler", lambda: " ".join(find_compiler()))
    ports = board_ports() if arguments.device == "auto" else {}
    for board in {board.name: board for board in ports.values() or [BOARDS["icebreaker"]]}.values():
        check_optional("programmer", lambda board=board: find_programmer(board)[0])

    names = list(ports) if arguments.device == "auto" else [arguments.device]
    if not names:
        report("note", "board", advice_without_board())
    failed = False
    for name in names:
        try:
            check_board(name, arguments)
        except GausswireError as error:
            report("FAIL", name, error)
            if name in ports and ports[name].setup_note:
                report("note", name, ports[name].setup_note)
            failed = True
    return int(failed)
