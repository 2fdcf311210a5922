"""The command line. Each command imports what it uses when it runs."""

import importlib
import io
import logging
import os
import sys
import warnings

from gausswire_hdl.spec.errors import GausswireError

from .output import printable
from .parser import make_parser


class OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"gausswire: {printable(record.getMessage())}"


class Once(logging.Filter):
    """A file may be read several times, and each note about it is printed once."""

    def __init__(self) -> None:
        super().__init__()
        self.printed: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in self.printed
        self.printed.add(record.getMessage())
        return is_new


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="surrogateescape" if os.name == "posix" else "replace")
    arguments = make_parser().parse_args(argv)

    log = logging.getLogger("gausswire")
    handler = logging.StreamHandler()
    handler.setFormatter(OneLine())
    handler.addFilter(Once())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        module = importlib.import_module(f".{arguments.module}", __name__)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # we name bad files ourselves
            status = getattr(module, arguments.command)(arguments)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except GausswireError as error:
        log.error("%s", error)
    except OSError as error:
        log.error("%s; check the path, its permissions and the free space", error)
    except MemoryError:
        log.error("there is not enough memory; use a smaller input")
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 1
