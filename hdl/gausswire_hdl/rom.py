"""Tables of constants."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.hdl import ValueLike
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .pipeline import delay
from .spec.number import Integers
from .spec.records import pack

RAM_WIDTH = 16
"""The bits in a word of an iCE40's block RAM."""
WORDS_INTERLEAVED = 8
"""In its narrowest mode, such a RAM spreads this many addresses over each word."""


def bits_of(contents: Integers) -> int:
    return int(contents.max()).bit_length()


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def look_up(
    m: Module, name: str, words: Sequence[int], width: int, address: Value, enable: ValueLike = 1
) -> Value:
    """words[address], one cycle later. The last word read is held while `enable` is clear.

    Yosys 0.71 corrupts the contents of an iCE40 block RAM whose words are partly unused, and it
    first removes the bit columns that never change. So those columns are left out here, and the
    others are repeated until they fill whole words. Other tools drop the repeats, which are unread.
    """
    columns = [[word >> bit & 1 for word in words] for bit in range(width)]
    varying = [bit for bit, column in enumerate(columns) if len(set(column)) > 1]
    bits: list[Value] = [Const(column[0], 1) for column in columns]
    if varying:
        stored = (varying * RAM_WIDTH)[: round_up(len(varying), RAM_WIDTH)]
        rows = [pack((word >> bit for bit in stored), [1] * len(stored)) for word in words]
        depth = round_up(len(rows), WORDS_INTERLEAVED)
        m.submodules[name] = rom = Memory(shape=len(stored), depth=depth, init=rows)
        port = rom.read_port()
        m.d.comb += [port.addr.eq(address), port.en.eq(enable)]
        for place, bit in enumerate(varying):
            bits[bit] = port.data[place]
    return Cat(bits)


class RomPair(wiring.Component):
    """data[n] = contents[n][address[n]] for two tables, `latency` cycles later.

    A platform with a `get_rom_pair` method may supply a primitive; this is the portable form.
    """

    address: list[Signal]
    data: list[Signal]

    def __init__(self, first: Integers, second: Integers, latency: int) -> None:
        self.contents = first, second
        self.latency = latency
        super().__init__(
            {
                "address": In(range(len(first))).array(2),
                "data": Out(max(map(bits_of, self.contents))).array(2),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        if hasattr(platform, "get_rom_pair") and (primitive := platform.get_rom_pair(self)):
            return primitive
        m = Module()
        for index, contents in enumerate(self.contents):
            address = self.address[index]
            word = look_up(m, f"table_{index}", contents.tolist(), bits_of(contents), address)
            m.d.comb += self.data[index].eq(delay(m, word, self.latency - 1))
        return m
