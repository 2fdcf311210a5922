"""Writing a built bitstream to a board, with a programmer from the system."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

from gausswire_hdl.spec.errors import GausswireError

from .boards.board import Board
from .boards.catalog import find_board
from .build import REPORT

HOW_TO_INSTALL = {
    "iceprog": "`apt install fpga-icestorm`",
    "icesprog": "build it from the tools folder of github.com/wuxx/icesugar",
    "openFPGALoader": "`apt install openfpgaloader` or `brew install openfpgaloader`",
}
REPORTED_FAILURE = re.compile(r"^.*\b(fail|failed)\b.*$", re.IGNORECASE | re.MULTILINE)
"""On an iCE40, openFPGALoader prints a failed write or check, and then exits with 0."""


def find_programmer(board: Board) -> list[str]:
    for program, *arguments in board.programmers:
        if found := shutil.which(program):
            return [found, *arguments]
    choices = (f"{program} ({HOW_TO_INSTALL[program]})" for program, *_ in board.programmers)
    raise GausswireError(
        f"flashing the {board.name} needs a programmer on the PATH; install "
        f"{' or '.join(choices)}, or the OSS CAD Suite"
    )


def run_programmer(command: list[str]) -> tuple[int, str]:
    """Its exit status and its messages, which the user sees as they come."""
    lines = []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as programmer:
        for line in programmer.stdout or ():
            sys.stderr.write(line)
            lines.append(line)
    return programmer.returncode, "".join(lines)


def flash(folder: Path) -> Board:
    try:
        report = json.loads((folder / REPORT).read_bytes())
        # Only the name counts, as the folder may have moved, even from another system.
        name, bitstream = str(report["board"]), folder / PureWindowsPath(report["bitstream"]).name
        bitstream = bitstream.resolve(strict=True)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GausswireError(
            f"{folder} holds no finished build; name the folder that `gausswire build -o` wrote"
        ) from error
    board = find_board(name)
    command = [*find_programmer(board), str(bitstream)]
    status, messages = run_programmer(command)
    failure = REPORTED_FAILURE.search(messages.replace(str(bitstream), ""))
    if status or failure:
        cause = f"reported {failure[0].strip()!r}" if failure else f"failed with status {status}"
        raise GausswireError(
            f"{Path(command[0]).name} {cause}, so the board is not flashed; "
            "check that it is plugged in and that you may use its USB device"
        )
    return board
