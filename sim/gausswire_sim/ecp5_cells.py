"""Models of the ECP5's block RAM and multiplier, which Yosys has only as black boxes.

They cover the modes that our designs use, and refuse any other.
"""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, Const, Module, Mux, Signal, Value
from amaranth.back.rtlil import convert  # pyright: ignore[reportMissingImports]
from amaranth.lib.memory import Memory

from gausswire_boards.families.ecp5 import INITVAL_STRIDE, INITVAL_WORDS

ADDRESS_PINS, DATA_PINS, BYTE_BITS, RAM_BYTES = 14, 18, 9, 2048


class Cell:
    """One cell of a Yosys JSON netlist, with a signal for each of its connected pins."""

    def __init__(self, description: dict[str, Any]) -> None:
        self.parameters = description["parameters"]
        self.ports = {
            name: Signal(name=name) for name, nets in description["connections"].items() if nets
        }

    def bus(self, name: str, pins: int) -> Value:
        return Cat(self.ports.get(f"{name}{pin}", Signal()) for pin in range(pins))

    def number(self, parameter: str) -> int:
        return int(self.parameters.get(parameter, "0").replace("x", "0"), 2)


def initial_words(cell: Cell, width: int) -> list[int]:
    octets = [
        cell.number(f"INITVAL_{row:02X}") >> INITVAL_STRIDE * word + BYTE_BITS * half
        for row in range(RAM_BYTES // 2 // INITVAL_WORDS)
        for word in range(INITVAL_WORDS)
        for half in range(2)
    ]
    size, mask = width // BYTE_BITS, (1 << BYTE_BITS) - 1
    return [
        sum((octets[start + place] & mask) << BYTE_BITS * place for place in range(size))
        for start in range(0, RAM_BYTES, size)
    ]


def block_ram(cell: Cell) -> Module:
    """DP16KD, on one clock. At 36 bits, A writes and B reads, each on both sides' data pins."""
    width = cell.number("DATA_WIDTH_A")
    if width not in (9, 18, 36) or width != cell.number("DATA_WIDTH_B"):
        raise NotImplementedError(f"a block RAM of {width} bits has no model")
    m = Module()
    m.domains.sync = ClockDomain(reset_less=True)
    m.d.comb += ClockSignal().eq(cell.ports["CLKA"])
    words = initial_words(cell, width)
    m.submodules.memory = memory = Memory(shape=width, depth=len(words), init=words)
    is_wide = width > DATA_PINS
    for side in "AB":
        pins, enabled = cell.bus(f"AD{side}", ADDRESS_PINS), cell.ports[f"CE{side}"]
        address = pins[-(len(words) - 1).bit_length() :]
        data_sides = "AB" if is_wide else side
        if side == "A" or not is_wide:
            write = memory.write_port(granularity=BYTE_BITS)
            # Where a word has several bytes, the lowest address pins enable them.
            chosen = pins[: len(write.en)] if width > BYTE_BITS else Const(1)
            m.d.comb += [
                write.addr.eq(address),
                write.data.eq(Cat(cell.bus(f"DI{each}", DATA_PINS) for each in data_sides)),
                write.en.eq(Mux(enabled & cell.ports[f"WE{side}"], chosen, 0)),
            ]
        if side == "B" or not is_wide:
            read, output = memory.read_port(), Signal(width)
            m.d.comb += [read.addr.eq(address), read.en.eq(enabled)]
            if cell.parameters[f"REGMODE_{side}"] == "OUTREG":
                with m.If(cell.ports[f"OCE{side}"]):
                    m.d.sync += output.eq(read.data)
            else:
                m.d.comb += output.eq(read.data)
            m.d.comb += Cat(cell.bus(f"DO{each}", DATA_PINS) for each in data_sides).eq(output)
    return m


def multiplier(cell: Cell) -> Module:
    """MULT18X18D, with no registers."""
    if cell.parameters:
        raise NotImplementedError("a multiplier with registers has no model")
    m = Module()
    a, b = (
        Cat(bus := cell.bus(side, DATA_PINS), bus[-1] & cell.ports[f"SIGNED{side}"]).as_signed()
        for side in "AB"
    )
    m.d.comb += cell.bus("P", 2 * DATA_PINS).eq(a * b)
    return m


MODELS = {"DP16KD": block_ram, "MULT18X18D": multiplier}


def model_black_boxes(cells: dict[str, Any]) -> str:
    """Give each such cell a module of its own, and return those modules as RTLIL."""
    modules = []
    for description in cells.values():
        if model := MODELS.get(description["type"]):
            cell, name = Cell(description), f"model_{len(modules)}"
            ports = list(cell.ports.values())
            modules.append(convert(model(cell), name, ports=ports, emit_src=False))
            description.update(type=name, parameters={})
    return "\n".join(modules)
