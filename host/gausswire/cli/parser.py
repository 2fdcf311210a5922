"""Every command's arguments."""

import argparse
import re
from typing import Any, NoReturn

from gausswire_boards.catalog import BOARDS


class Parser(argparse.ArgumentParser):
    _intermixing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:  # pyright: ignore
        # Lets options stand between a command's positionals even when one of those is optional.
        if self.get_default("module") and not self._intermixing:
            self._intermixing = True
            return self.parse_known_intermixed_args(args, namespace)
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"gausswire: {message}; see `{self.prog} --help`\n")


def region(text: str) -> tuple[int, ...]:
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not four whole numbers X,Y,W,H") from None
    return x, y, width, height


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def frame_size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9]\d{0,5})[xX×]([1-9]\d{0,5})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 640x480")
    return int(found[1]), int(found[2])


def pixel_rate(text: str) -> float:
    size, _, frames = (text if "x" in text.lower() or "@" in text else f"1x1@{text}").partition("@")
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", frames) or not float(frames):
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate such as 640x480@60 or 500000")
    width, height = frame_size(size)
    return width * height * float(frames)


def megahertz(text: str) -> int:
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not 1 <= float(text) <= 2000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a frequency from 1 to 2000 MHz")
    return round(float(text) * 1e6)


def add_rate(command: Any) -> None:
    command.add_argument(
        "--rate",
        type=pixel_rate,
        metavar="WxH@FPS",
        help="or samples a second; sets the parallelism",
    )


def add_raw(command: Any) -> None:
    command.add_argument(
        "--raw", type=frame_size, metavar="WxH", help="IMAGE is rgb24 video; - is standard input"
    )


def add_json(command: Any) -> None:
    command.add_argument("--json", action="store_true", help="print the result as JSON")


def add_device(command: Any, default: str = "cpu") -> None:
    command.add_argument(
        "--device",
        default=default,
        help=f"cpu, sim (the virtual board), auto (an attached board) or a serial port "
        f"(default: {default})",
    )
    command.add_argument("--vcd", metavar="FILE", help="write the virtual board's waveforms")


def add_selection(command: Any) -> None:
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("--region", type=region, metavar="X,Y,W,H", help="use only this rectangle")
    choice.add_argument(
        "--mask",
        metavar="FILE|FOLDER",
        help="use only the pixels that this mask marks, or that the folder's mask "
        "with the reference's name does",
    )
    add_labels(command, "the mask's wanted label")


def add_labels(command: Any, meaning: str) -> None:
    command.add_argument(
        "--class",
        dest="classes",
        action="append",
        metavar="LABEL",
        help=f"{meaning}: a number or a colour, such as 3, '#008000' or yellow; repeatable",
    )
    command.add_argument(
        "--ignore", action="append", metavar="LABEL", help="a label that says nothing; repeatable"
    )


def add_table_options(command: Any) -> None:
    command.add_argument("--columns", metavar="A,B,...", help="the features, by name or from 1")
    command.add_argument("--decimal", choices=(".", ","), help="the decimal mark, if ambiguous")
    command.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether a first row of numbers names the columns, if ambiguous",
    )


def add_measure(command: Any) -> None:
    command.add_argument(
        "--measure",
        choices=("default", "paper"),
        default="default",
        help="paper: the 2011 paper's formula, on every pixel and with no index",
    )


def add_dask(command: Any) -> None:
    command.add_argument("--dask", metavar="ADDRESS", help="index on this Dask scheduler's workers")


def add_output(command: Any, metavar: str, meaning: str) -> None:
    command.add_argument("-o", "--output", required=True, metavar=metavar, help=meaning)


def make_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="gausswire",
        description="Learn colours as Gaussian-kernel SVMs, and run them exactly on FPGAs.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(module=module)
        return command

    add("demo", "demo", "train, then rank pictures on the simulated gateware; needs no files")

    command = add("train", "learn", "learn the colours of pictures")
    command.add_argument("references", nargs="+", metavar="REFERENCE", help="picture or folder")
    add_selection(command)
    command.add_argument("--members", type=int, default=8, metavar="N", help="most SVMs (8)")
    command.add_argument("--nu", type=float, help="share of outliers (default: chosen)")
    command.add_argument("--gamma", type=float, help="kernel's γ in 0–255 units (default: chosen)")
    add_output(command, "MODEL", "the model file to write")

    command = add("teach", "teach", "learn these colours and not those, from strokes")
    command.add_argument(
        "files",
        nargs="*",
        metavar="IMAGE MARKS",
        help="a photo, and a copy painted green for yes and red for no (or a palette PNG: 1 and 2)",
    )
    add_labels(command, "the strokes that say yes, in place of green")
    command.add_argument("--from", dest="start", metavar="MODEL", help="go on from this model")
    command.add_argument("--wide", action="store_true", help="use 26-bit terms, to equal float")
    command.add_argument("--preview", metavar="PICTURE", help="default: MODEL's name.preview.png")
    add_output(command, "MODEL", "the model file to write")

    command = add("verify", "check", "compare the integer and float models on every colour")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("--table", help="compare on this CSV file's rows instead")
    add_table_options(command)
    add_json(command)

    command = add("predict", "predict", "label each row of a CSV file")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("table", metavar="TABLE")
    add_table_options(command)
    add_device(command)
    add_json(command)

    command = add("count", "classify", "count the pixels that each member accepts")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("images", nargs="+", metavar="IMAGE", help="picture or folder")
    add_raw(command)
    add_device(command)
    add_json(command)

    command = add("segment", "classify", "mark the pixels that the model accepts")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("image", metavar="IMAGE")
    add_raw(command)
    add_output(command, "PICTURE", "the picture to write; with --raw, rgb24 video or - for a pipe")
    command.add_argument("--truth", metavar="MASK", help="print precision and recall against this")
    add_labels(command, "the wanted label of --truth")
    command.add_argument(
        "--style",
        choices=("photo", "mask", "members"),
        default="photo",
        help="dim the rejected pixels (default), white on black, or each member's colour",
    )
    add_device(command)

    command = add("search", "find", "rank a folder's pictures by likeness")
    command.add_argument("reference", nargs="?", metavar="REFERENCE|MODEL")
    command.add_argument("folder", metavar="FOLDER")
    command.add_argument("-t", "--top", type=positive, default=10, metavar="N", help="hits (10)")
    add_measure(command)
    add_selection(command)
    command.add_argument(
        "--color",
        "--colour",
        action="append",
        help="find this colour, such as '#e07a1f'; repeatable",
    )
    command.add_argument(
        "--tolerance", type=float, metavar="LEVELS", help="how far in RGB from a --color (40)"
    )
    command.add_argument("--html", metavar="PAGE", help="also write the results as a web page")
    command.add_argument("-0", "--null", action="store_true", help="end each path with a NUL")
    add_device(command)
    add_dask(command)
    add_json(command)

    command = add("index", "find", "build or update a folder's index ahead of searching")
    command.add_argument("folder", nargs="?", metavar="FOLDER")
    command.add_argument("--list", action="store_true", help="show every index and its folder")
    command.add_argument("--prune", action="store_true", help="forget all deleted photos")
    add_dask(command)
    add_json(command)

    command = add("evaluate", "find", "measure the search on a folder of category folders")
    command.add_argument("folder", metavar="FOLDER")
    add_measure(command)
    command.add_argument("--queries", type=positive, metavar="N", help="ask only N, evenly spread")
    add_json(command)

    command = add("build", "hardware", "make a bitstream")
    command.add_argument("model", nargs="?", metavar="MODEL", help="the power-on model")
    command.add_argument("--board", required=True, choices=BOARDS)
    add_rate(command)
    command.add_argument("--camera", choices=("ov7670",), help="count this sensor's frames")
    for name, meaning in (("share", "accepted share (default: 0.1)"), ("match", "paper's measure")):
        command.add_argument(
            f"--min-{name}",
            type=float,
            metavar="0..1",
            help=f"drive the camera's pin from this {meaning}",
        )
    add_output(command, "DIR", "the folder to write")
    add_json(command)

    command = add("flash", "hardware", "write a built bitstream to the attached board")
    command.add_argument("folder", metavar="DIR")

    command = add("export", "hardware", "write Verilog with AXI4-Stream ports")
    command.add_argument("model", metavar="MODEL")
    add_rate(command)
    command.add_argument("--clock", type=megahertz, metavar="MHZ", help="your design's clock")
    command.add_argument("--name", default="gausswire_core", help="the Verilog module's name")
    add_output(command, "DIR", "the folder to write")
    add_json(command)

    command = add("watch", "watch", "show a camera build's counters as frames arrive")
    command.add_argument("model", nargs="?", metavar="MODEL", help="load this model first")
    command.add_argument("--device", default="auto", help="auto (default), sim or a serial port")
    command.add_argument("--frames", type=positive, metavar="N", help="stop after N frames")
    command.add_argument("--snapshot", metavar="PICTURE", help="save one small frame, and stop")
    command.add_argument("--play", nargs="+", metavar="IMAGE", help="what sim's sensor sees")
    command.add_argument("--json", action="store_true", help="print a line of JSON for each frame")

    command = add("doctor", "doctor", "check the tools, the ports and an attached board")
    command.add_argument("--device", default="auto", help="auto (default), sim or a serial port")
    command.add_argument("--model", help="test with this model, as a folded build needs")
    return parser
