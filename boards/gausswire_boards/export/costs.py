"""What an exported core will take of an ECP5, from the widths of its operators and memories."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

Cell = dict[str, Any]

LUTS_A_BIT = {
    "sum": 1.03,
    "choice": 0.121,
    "table": 1.13,
    "gate": 1.108,
    "shift": 0.635,
    "rom": 0.038,
    "ram": 0.106,
}
"""Fitted to `synth_ecp5` by `benchmarks/costs.py --fit`."""
KINDS = {
    "sum": ("$add", "$sub", "$neg", "$lt", "$le", "$gt", "$ge"),
    "choice": ("$mux", "$pmux"),
    "gate": ("$and", "$or", "$xor", "$xnor", "$not"),
    "shift": ("$shl", "$shr", "$sshl", "$sshr", "$shift", "$shiftx"),
}
KIND_OF = {operator: kind for kind, operators in KINDS.items() for operator in operators}
BLOCK_RAM_SHAPES = [(512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)]
BITS_WORTH_A_BLOCK = 2048
"""Yosys keeps a memory in LUTs unless it has this many bits for each block RAM it would take."""
LUT_RAM_DEPTH = 16
MULTIPLIER_BITS = 18


def varying(bits: list[int | str]) -> int:
    """In Yosys's JSON, a wire is a number and a constant is a string."""
    return len({bit for bit in bits if isinstance(bit, int)})


def memory_costs(cell: Cell) -> dict[str, int]:
    words, width, writers = (cell["parameters"][name] for name in ("SIZE", "WIDTH", "WR_PORTS"))
    bits = width * (-(-words // LUT_RAM_DEPTH) * LUT_RAM_DEPTH if writers else words)
    blocks = min(-(-words // deep) * -(-width // wide) for deep, wide in BLOCK_RAM_SHAPES)
    is_registered = bool(cell["parameters"]["RD_CLK_ENABLE"])
    if is_registered and bits >= blocks * BITS_WORTH_A_BLOCK:
        return {"block_rams": blocks}
    return {"ram" if writers else "rom": bits, "flip_flops": width * is_registered}


def cell_costs(cell: Cell) -> dict[str, int]:
    operator, ports = cell["type"], cell["connections"]
    if operator == "$mem_v2":
        return memory_costs(cell)
    if "Q" in ports:
        return {"flip_flops": len(ports["Q"])}
    first, second = (varying(ports.get(name, [])) for name in "AB")
    if operator == "$mul":
        return {"multipliers": -(-first // MULTIPLIER_BITS) * -(-second // MULTIPLIER_BITS)}
    kind, outputs = KIND_OF.get(operator), len(ports.get("Y", []))
    if kind is None:  # tests for equality are too few to matter
        return {}
    if kind == "shift":
        return {kind: min(first, outputs) * second}
    if kind == "choice":
        return {kind: min(first, second)} if operator == "$mux" or second else {"table": outputs}
    return {kind: max(outputs, first, second)}


def tally(cells: Iterable[Cell]) -> Counter[str]:
    """The bits of each kind of logic, and the blocks of each kind."""
    totals: Counter[str] = Counter()
    for cell in cells:
        totals.update(cell_costs(cell))
    return totals


def estimate_resources(cells: Iterable[Cell]) -> dict[str, int]:
    """`luts` counts LUT4s as nextpnr does, with those of carry chains and LUT RAMs."""
    totals = tally(cells)
    luts = round(sum(totals[kind] * weight for kind, weight in LUTS_A_BIT.items()))
    return {
        "luts": luts,
        **{name: totals[name] for name in ("flip_flops", "block_rams", "multipliers")},
    }
