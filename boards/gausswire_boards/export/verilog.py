"""A model as self-contained Verilog, with a test bench, vectors and a data sheet."""

import re
import tempfile
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from numpy.typing import NDArray

from gausswire_hdl.spec import protocol
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.rows import pack

from .. import tools
from ..build import describe
from ..outputs import OutputFolder

LINE, LINES = 16, 8
"""The test bench's frames are this small so that several fit in a short run."""

# Yosys writes every operator at its natural width and lets assignment extend or cut it.
HEADER = """\
// Written by gausswire. The .md file of the same name is the data sheet.
`timescale 1ns / 1ps
/* verilator lint_off WIDTH */
/* verilator lint_off UNUSED */
"""
FOOTER = "/* verilator lint_on UNUSED */\n/* verilator lint_on WIDTH */\n"
SCRIPT = """
read_rtlil core.il
hierarchy -auto-top; proc -norom; flatten; memory_collect
opt -full -keepdc; wreduce; opt_clean -purge; splitnets -driver; opt_clean -purge
pmuxtree; rename -hide; rename -enumerate -pattern n%
write_verilog -noattr core.v
"""


def to_verilog(config: CoreConfig, constants: Constants, name: str) -> str:
    from amaranth.back.rtlil import convert  # pyright: ignore[reportMissingImports]

    from gausswire_hdl.axi import AxiClassifier

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        design = convert(AxiClassifier(config, constants), name=name, emit_src=False)
        (folder / "core.il").write_text(design)
        (folder / "core.ys").write_text(SCRIPT)
        tools.run_tool(["yosys", "-q", "core.ys"], folder)
        text = (folder / "core.v").read_text()
    if f"module {name}(" not in text:
        raise GausswireError(f"{name!r} is a Verilog keyword; choose another --name")
    return HEADER + text + FOOTER


def vectors(constants: Constants, samples: NDArray, widths: list[int]) -> list[str]:
    """A word a pixel: its features, its mask, and the start and end flags."""
    words = (
        pack([*sample, mask, index % (LINE * LINES) == 0, index % LINE == LINE - 1], widths)
        for index, (sample, mask) in enumerate(zip(samples, constants.masks(samples), strict=True))
    )
    return [f"{word:0{-(-sum(widths) // 4)}x}" for word in words]


def export(
    config: CoreConfig, constants: Constants, samples: NDArray, name: str, inputs: str, output: Path
) -> dict[str, Any]:
    """`samples` become the test vectors, and `inputs` tells the data sheet what a sample is."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise GausswireError(
            f"{name!r} cannot name a Verilog module; use up to 64 letters, digits and underscores, "
            "starting with a letter"
        )
    tools.require_tools()
    number, mask_bits = config.number, 8 * -(-config.members // 8)
    widths = [*[8 * protocol.feature_bytes(number)] * number.features, mask_bits, 1, 1]
    report = {"verilog": str(output / f"{name}.v"), "module": name, **describe(config, constants)}
    report["loadable"] = False
    cycles = config.cycles_per_sample(constants.sizes)
    fields = {
        **report,
        "inputs": inputs,
        "number": number,
        "terms": constants.terms,
        "style": "folded into logic" if config.folded else "read from a ROM",
        "cycles": f"{cycles:.3g}",
        "clock": f"{config.clock_hz / 1e6:.4g}",
        "rate": f"{report['worst_case_mpx_per_s']:.4g}",
        "sample_bits": sum(widths[:-3]),
        "mask_bits": mask_bits,
        "accepted_bits": 32 * config.members,
        "vectors": len(samples),
        "timeout": round(len(samples) * (8 + 4 * cycles * config.lanes)) + 2000,
    }

    def fill(template: str) -> str:
        text = (
            resources.files("gausswire_boards.export")
            .joinpath("templates", template)
            .read_text("utf-8")
        )
        return Template(text).safe_substitute(fields)

    files = {
        f"{name}.v": to_verilog(config, constants, name),
        f"{name}_tb.v": fill("testbench.v"),
        f"{name}_vectors.hex": "\n".join(vectors(constants, samples, widths)) + "\n",
        f"{name}.md": fill("datasheet.md"),
        f"{name}_constants.json": constants.describe(),
    }
    contents = {file: text.encode() for file, text in files.items()}
    return OutputFolder(output, f"{name}_report.json").write(contents, report)
