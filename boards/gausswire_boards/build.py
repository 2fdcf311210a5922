"""From a configuration and a model's constants to a bitstream that meets timing."""

import importlib
import json
import logging
import re
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

from gausswire_hdl.spec import records
from gausswire_hdl.spec.camera import CameraSettings
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants
from gausswire_hdl.spec.errors import GausswireError

from . import tools
from .board import Board
from .outputs import OutputFolder
from .plan import guaranteed_rate

NETLIST = "top.json"
REPORT = "report.json"
CONSTANTS = "constants.json"
log = logging.getLogger("gausswire")


def synthesise(board: Board, family: ModuleType, device: Any, folder: Path) -> Any:
    """Write the netlist and the pin constraints. Returns the Amaranth platform."""
    from .top import Top

    platform = type("Platform", (family.Primitives, board.platform()), {})()
    plan = platform.prepare(Top(board, family, device), debug_verilog=False, emit_src=False)
    for name, content in plan.files.items():
        (folder / name).write_text(content, encoding="utf-8")
    (folder / "top.ys").write_text(f"read_rtlil top.il\n{family.SYNTHESIS}\nwrite_json {NETLIST}\n")
    tools.run_tool(["yosys", "-q", "-e", "Driver-driver", "-l", "yosys.log", "top.ys"], folder)
    return platform


def check_capacity(board: Board, family: ModuleType, nextpnr_log: str) -> None:
    for cell, used, available in re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", nextpnr_log):
        if int(used) > int(available):
            raise GausswireError(
                f"the design is too large for the {board.name}: it needs {used} "
                f"{family.RESOURCES.get(cell, cell).replace('_', ' ')} and the chip has "
                f"{available}; use a smaller model, a lower --rate or a larger board"
            )


def place_and_route(board: Board, family: ModuleType, platform: Any, folder: Path) -> Any:
    """Try the family's settings until every clock is met. Returns nextpnr's report."""

    def attempt(options: list[str]) -> tuple[float, Any]:
        command = [*family.place_and_route(platform), *options, "--json", NETLIST, "--quiet"]
        command += ["--timing-allow-fail", "--log", "nextpnr.log", "--report", "timing.json"]
        tools.run_tool(command, folder)
        report = json.loads((folder / "timing.json").read_text())
        return min(c["achieved"] / c["constraint"] for c in report["fmax"].values()), report

    best, best_options, problem = 0.0, [], ""
    for number, options in enumerate(family.ATTEMPTS, 1):
        log.info("placing and routing%s", f", attempt {number} ({problem})" if problem else "")
        try:
            margin, report = attempt(options)
        except GausswireError as error:
            check_capacity(board, family, (folder / "nextpnr.log").read_text(errors="replace"))
            problem = str(error)
            continue
        if margin >= family.WANTED_MARGIN:
            return report
        best, best_options = max((best, best_options), (margin, options))
        problem = f"Fmax is {best:.0%} of the clock"
    if best >= 1:
        return attempt(best_options)[1]
    raise GausswireError(
        f"timing was not met in {len(family.ATTEMPTS)} attempts ({problem}), so no bitstream "
        "was written; use a smaller model, a lower --rate or a larger board"
    )


def describe(config: CoreConfig, constants: Constants | None) -> dict[str, Any]:
    """A core's capacity and its rates, which hold for any picture."""
    table_rate = config.clock_hz if config.camera else None
    return {
        "clock_mhz": config.clock_hz / 1e6,
        "comparators": config.comparators,
        "members": config.members,
        "terms_per_member": config.terms,
        "loadable": not config.folded,
        "worst_case_mpx_per_s": (table_rate or guaranteed_rate(config, constants)) / 1e6,
        "quoted_mpx_per_s": (table_rate or guaranteed_rate(config, None)) / 1e6,
        "model_checksum": constants and records.checksum(constants),
    }


def build(
    board: Board,
    config: CoreConfig,
    constants: Constants | None,
    output: Path,
    camera: CameraSettings | None = None,
) -> dict[str, Any]:
    """Write the bitstream, `constants.json` and the report, which is also returned.

    A build that fails leaves the files in `output` as they were.
    """
    tools.require_tools()
    from gausswire_hdl.camera.camera import Camera
    from gausswire_hdl.link import SerialDevice

    if constants:
        config.check_fits(constants)
    family = importlib.import_module(f".{board.family}", __package__)
    kept = NETLIST, "yosys.log", "nextpnr.log", *family.KEPT, family.BITSTREAM
    destination = OutputFolder(output, REPORT)
    destination.check([*kept, CONSTANTS])
    device = SerialDevice(config, constants, camera and Camera(config, constants, camera))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log.info("synthesising; %s", tools.FIRST_RUN)
        platform = synthesise(board, family, device, folder)
        timing = place_and_route(board, family, platform, folder)
        tools.run_tool(family.PACK, folder)
        files = {name: (folder / name).read_bytes() for name in kept}

    core_clock = max(timing["fmax"].values(), key=lambda clock: clock["constraint"])
    report = {
        "board": board.name,
        "bitstream": str(output / family.BITSTREAM),
        "fmax_mhz": round(core_clock["achieved"], 2),
        **describe(config, constants),
        "resources": {
            name: timing["utilization"][cell]
            for cell, name in family.RESOURCES.items()
            if cell in timing["utilization"]
        },
    }
    files[CONSTANTS] = (constants or Constants(config.number, ())).describe().encode()
    return destination.write(files, report)
