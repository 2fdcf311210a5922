"""Tables of constants."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from amaranth import Const, Module, Signal, Value
from amaranth.hdl import ValueLike
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..pipeline import delay
from ..spec.number import Integers
from ..spec.rows import pack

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
    first removes the bit columns that never change. So such a column is stored XORed with one that
    does change, and the columns are repeated to fill whole words. Other tools drop the repeats.
    """
    changing = functools.reduce(operator.or_, (word ^ words[0] for word in words))
    if not changing:
        return Const(words[0], width)
    key, steady = changing.bit_length() - 1, ~changing % (1 << width)
    stored_width = round_up(width, RAM_WIDTH)
    keyed = (word ^ steady * (word >> key & 1) for word in words)
    rows = [pack([word] * RAM_WIDTH, [width] * RAM_WIDTH) % (1 << stored_width) for word in keyed]
    depth = round_up(len(rows), WORDS_INTERLEAVED)
    m.submodules[name] = rom = Memory(shape=stored_width, depth=depth, init=rows)
    port = rom.read_port()
    m.d.comb += [port.addr.eq(address), port.en.eq(enable)]
    return port.data[:width] ^ (port.data[key].replicate(width) & steady)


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
