"""What the ULX3S's design says to its PLL and to its ESP32, and its synthesised netlist."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from gausswire import GausswireError
from gausswire.devices.serial.driver import SerialDriver
from gausswire.exact import probes
from gausswire_boards.boards.catalog import BOARDS
from gausswire_boards.build import build
from gausswire_boards.families import ecp5
from gausswire_boards.top import Top
from gausswire_hdl.link import SerialDevice
from gausswire_hdl.spec import records
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants
from gausswire_hdl.spec.number import STANDARD
from gausswire_sim.netlist import netlist_chip
from gausswire_sim.port import VirtualPort
from support import random_constants

BOARD = BOARDS["ulx3s-12f"]


class Fixed(NamedTuple):
    """As much of a model as a device needs."""

    constants: Constants
    encode = staticmethod(np.asarray)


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


@pytest.mark.slow
def test_the_standard_build_takes_a_model(tmp_path):
    constants = random_constants(STANDARD, [32] * 8)
    report = build(BOARD, BOARD.core, constants, tmp_path)
    assert report["fmax_mhz"] >= report["clock_mhz"]
    assert report["model_checksum"] == records.checksum(constants)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "sizes"),
    [
        (replace(BOARD.core, comparators=1), [20, 32, 5]),
        (CoreConfig(members=1, terms=2, clock_hz=BOARD.folded_clock_hz, unrolled=True), [2]),
    ],
    ids=["stored", "unrolled"],
)
def test_a_patched_netlist_starts_with_its_model_and_takes_another(config, sizes, tmp_path):
    built_in, second = (Fixed(random_constants(STANDARD, sizes, seed)) for seed in (1, 2))
    build(BOARD, config, built_in.constants, tmp_path)
    with SerialDriver(VirtualPort(netlist_chip(tmp_path, config)), BOARD.max_baud) as board:
        assert board.held_checksum == records.checksum(built_in.constants)
        for model in (built_in, second):
            board.load(model)
            colours = probes.testing_samples(model.constants, 300)
            assert np.array_equal(board.label(colours), model.constants.masks(colours))
        assert board.link.retries == 0
