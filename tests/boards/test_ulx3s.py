"""What the ULX3S's design says to its PLL and to its ESP32."""

import re
from dataclasses import replace

import pytest

from gausswire import GausswireError
from gausswire_boards import ecp5
from gausswire_boards.catalog import BOARDS
from gausswire_boards.top import Top
from gausswire_hdl.link import SerialDevice

BOARD = BOARDS["ulx3s-12f"]
pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


def design_files(clock_hz):
    device = SerialDevice(replace(BOARD.core, comparators=1, clock_hz=clock_hz))
    return BOARD.platform()().prepare(Top(BOARD, ecp5, device), debug_verilog=False).files


@pytest.mark.parametrize("clock_hz", [BOARD.core.clock_hz, BOARD.folded_clock_hz])
def test_the_phase_detector_is_fast_enough_and_the_esp32_is_held_off(clock_hz):
    files = design_files(clock_hz)
    assert 25 / int(re.search(r"CLKI_DIV (\d+)", files["top.il"])[1]) >= 10
    assert {"L2", "F1"} <= set(re.findall(r'held_high.* SITE "(\w+)"', files["top.lpf"]))


def test_a_clock_that_the_pll_cannot_hold_is_refused():
    with pytest.raises(GausswireError, match="may not lock at 60 MHz"):
        design_files(60_000_000)


def test_the_serial_device_refuses_members_that_it_would_drop():
    with pytest.raises(GausswireError, match="carries 8 members, not 9"):
        SerialDevice(replace(BOARD.core, members=9))
