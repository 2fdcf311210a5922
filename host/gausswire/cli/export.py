"""Write Verilog with AXI4-Stream ports."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from . import options
from .output import print_json, print_rate, printable


def megahertz(text: str) -> int:
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not 1 <= float(text) <= 2000:
        raise ArgumentTypeError(f"{text!r} is not a frequency from 1 to 2000 MHz")
    return round(float(text) * 1e6)


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL")
    options.add_rate(command)
    command.add_argument("--clock", type=megahertz, metavar="MHZ", help="your design's clock")
    command.add_argument("--name", default="gausswire_core", help="the Verilog module's name")
    options.add_output(command, "DIR", "the folder to write")
    options.add_json(command)


def run(arguments: Namespace) -> None:
    from ..model.exporting import export
    from ..model.model import load

    settings = {"rate": arguments.rate, "clock_hz": arguments.clock, "name": arguments.name}
    report = export(load(arguments.model), arguments.output, **settings)
    if arguments.json:
        print_json(report)
        return
    print(f"{printable(report['verilog'])}, with its test bench and data sheet")
    print(f"clock: {report['clock_mhz']:g} MHz assumed")
    print_rate(report)
