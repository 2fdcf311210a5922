"""Setting an OV7670 up for VGA RGB565 at 30 frames a second, from a 24 MHz clock."""

from typing import Any

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..arithmetic.rom import look_up
from ..pipeline import register

WRITE_ADDRESS = 0x42
PAUSE = (0xFF, 0xFF)
"""Not a write: the bus rests for as long as one would take, 0.7 ms."""
SETTLE = [PAUSE] * 8
CLOCK_DIVIDER = (0x11, 0x01)


def window(left: int, right: int, top: int, bottom: int) -> list[tuple[int, int]]:
    """HSTART, HSTOP, HREF, VSTART, VSTOP and VREF. Columns count modulo 784."""
    return [
        (0x17, left >> 3),
        (0x18, right >> 3),
        (0x32, 0x80 | (right & 7) << 3 | left & 7),
        (0x19, top >> 2),
        (0x1A, bottom >> 2),
        (0x03, (bottom & 3) << 2 | top & 3),
    ]


REGISTERS = [
    *SETTLE,
    (0x12, 0x80),  # COM7: reset
    *SETTLE,
    CLOCK_DIVIDER,
    (0x6B, 0x4A),  # DBLV: with that divider, this PLL makes PCLK equal XCLK
    (0x12, 0x04),  # COM7: VGA, RGB
    (0x40, 0xD0),  # COM15: RGB565, full range
    (0x8C, 0x00),  # no RGB444
    (0x3A, 0x04),  # TSLB: keep the window as it is set
    (0x15, 0x00),  # COM10: VSYNC and HREF active high, PCLK always running
    *window(158, 14, 10, 490),
    *enumerate((179, 179, 0, 61, 167, 228), 0x4F),  # colour matrix magnitudes for RGB
    (0x58, 0x9E),  # their signs
    (0x3D, 0xC0),  # COM13: gamma, automatic saturation
    (0x14, 0x38),  # COM9: gain up to 16×
    (0xB0, 0x84),  # undocumented, but OmniVision's settings have it
    (0x41, 0x08),  # COM16: apply white balance
    (0x13, 0xE7),  # COM8: automatic gain, exposure and white balance
    CLOCK_DIVIDER,  # RGB565 needs this written again, last
    *SETTLE,
]

SLOTS = 32


class SensorSetup(wiring.Component):
    """Writes `REGISTERS` over SCCB, and starts again until the sensor acknowledges every byte.

    A bit takes 4 × `quarter_cycles`. The data line is open-drain: `pull_low` drives it.
    """

    clock: Signal
    pull_low: Signal
    data: Signal
    done: Signal

    def __init__(self, quarter_cycles: int = 256) -> None:
        self.quarter_cycles = quarter_cycles
        super().__init__(
            {"clock": Out(1, init=1), "pull_low": Out(1), "data": In(1, init=1), "done": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line = Signal(init=1)
        m.submodules.synchroniser = FFSynchronizer(self.data, line, init=1)
        timer, quarter = Signal(range(self.quarter_cycles)), Signal(2)
        slot, entry = Signal(range(SLOTS)), Signal(range(len(REGISTERS) + 1))
        words = [address << 8 | value for address, value in REGISTERS]
        word = look_up(m, "registers", words, 16, entry)
        resting = register(m, word.all())

        # A start, three bytes each with the line released for the sensor's answer, and a stop.
        octets = Const(WRITE_ADDRESS, 8), word[8:], word[:8]
        levels = Cat(0, *(Cat(octet[::-1], 1) for octet in octets), 0, Const(0b111, 3))
        level = register(m, levels.bit_select(slot, 1))
        clocked = register(m, (slot >= 1) & (slot <= 28))
        answer_due = register(m, slot.matches(9, 18, 27))

        step = register(m, (timer == self.quarter_cycles - 1) & ~self.done)
        m.d.sync += [timer.eq(timer + 1), self.done.eq(entry == len(REGISTERS))]
        refused = Signal()
        with m.If(step):
            m.d.sync += Cat(quarter, slot).eq(Cat(quarter, slot) + 1)
            with m.If(~resting):
                m.d.sync += self.clock.eq(~clocked | quarter[1])
                with m.If(quarter == 1):
                    m.d.sync += self.pull_low.eq(~level)
                with m.If((quarter == 3) & answer_due & line):
                    m.d.sync += refused.eq(1)
            with m.If(Cat(quarter, slot).all()):
                m.d.sync += [entry.eq(entry + 1), refused.eq(0)]
                with m.If(refused):
                    m.d.sync += entry.eq(0)
        return m
