"""Putting a model into a routed iCE40 design, which takes seconds where routing takes a minute.

icebram finds a memory by its contents, so the design is routed with random ones.
"""

import random
import re
from pathlib import Path

from gausswire_hdl.arithmetic.store import term_memory_shape
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.power_on import RECEIVE_BUFFER_BYTES, PowerOn

from . import tools

RAM_WORDS = 256
RAM_LINE = re.compile(r"(?m)^[0-9a-f]{64}$")
"""A sixteenth of a block RAM's contents in a routed design, and an INIT parameter in a netlist."""


def can_patch(config: CoreConfig) -> bool:
    return not config.folded and term_memory_shape(config)[0] <= RAM_WORDS


def memory_shapes(config: CoreConfig) -> list[tuple[int, int]]:
    """Words and bits, in the order of `PowerOn`."""
    return [(RAM_WORDS, term_memory_shape(config)[1]), (RECEIVE_BUFFER_BYTES, 8)]


def placeholder(config: CoreConfig) -> PowerOn:
    chance = random.Random(0)
    shapes = memory_shapes(config)
    return PowerOn(*([chance.getrandbits(bits) for _ in range(words)] for words, bits in shapes))


def ones_in(numbers: list[int]) -> int:
    return sum(number.bit_count() for number in numbers)


def patch(design: Path, netlist: Path, config: CoreConfig, contents: PowerOn) -> None:
    """Replace the placeholder in a routed design, and copy what is read back into its netlist."""
    folder, before = design.parent, design.read_text()
    text, added_ones = before, 0
    for old, new, (words, bits) in zip(
        placeholder(config), contents, memory_shapes(config), strict=True
    ):
        for name, values in (("old.hex", old), ("new.hex", [*new, *[0] * words][:words])):
            (folder / name).write_text("".join(f"{value:0{bits // 4}x}\n" for value in values))
        text = tools.run_tool(["icebram", "old.hex", "new.hex"], folder, text)
        added_ones += ones_in(new) - ones_in(old)

    old_lines, new_lines = (
        [int(line, 16) for line in RAM_LINE.findall(each)] for each in (before, text)
    )
    if len(new_lines) != len(old_lines) or ones_in(new_lines) - ones_in(old_lines) != added_ones:
        raise GausswireError("the model did not go into the routed design; please report this")
    design.write_text(text)
    changes = {
        f"{old:0256b}": f"{new:0256b}"
        for old, new in zip(old_lines, new_lines, strict=True)
        if old != new
    }
    parameters = re.sub(
        r"[01x]{256}", lambda found: changes.get(found[0], found[0]), netlist.read_text()
    )
    netlist.write_text(parameters)
