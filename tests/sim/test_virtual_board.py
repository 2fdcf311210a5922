"""The real driver against the real gateware, through simulated pins."""

from dataclasses import replace

import numpy as np
import pytest

import gausswire
from gausswire.devices.serial.driver import SerialDriver
from gausswire.devices.serial.link import Link
from gausswire_hdl.spec import protocol
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.protocol import Opcode, Status
from gausswire_sim import compiler
from gausswire_sim.pins import PinChip
from gausswire_sim.port import VirtualPort
from support import (
    CORNERS,
    boundary_colours,
    float_counts,
    float_masks,
    photo,
    photo_model,
    signed_model,
)


@pytest.fixture
def board():
    with gausswire.open_device("gausswire://icebreaker") as device:
        yield device


def test_the_handshake_finds_the_core_and_the_top_rate(board):
    assert (board.config, board.held_checksum) == (CoreConfig(), None)
    assert board.port.baudrate == 12_000_000


def test_counters_and_masks_equal_float64_as_models_change(board):
    for model in (photo_model(), signed_model(), photo_model("china", 13)):
        board.load(model)
        special = np.full((40, 3), [protocol.FLAG, protocol.ESCAPE, protocol.FLAG])
        pixels = np.concatenate([boundary_colours(model, 1200), CORNERS, special, photo()[200]])
        assert np.array_equal(board.label(pixels), float_masks(model, pixels))
        assert board.count(pixels) == float_counts(model, pixels)
    assert board.link.retries == 0


@pytest.mark.parametrize("count", [0, 1, 7, 8, 9, 1024, 1025])
def test_any_number_of_pixels(board, count):
    board.load(photo_model())
    pixels = photo().reshape(-1, 3)[::200][:count]
    assert board.count(pixels) == float_counts(photo_model(), pixels)


def test_the_line_is_nine_tenths_full_in_simulated_time(board):
    board.load(photo_model())
    pixels = photo()[:240].reshape(-1, 3)
    start = board.port.seconds
    masks = board.label(pixels)
    assert len(pixels) / (board.port.seconds - start) >= 0.36e6
    assert np.array_equal(masks, float_masks(photo_model(), pixels))
    assert board.port.bytes_lost == 0


def test_a_second_host_takes_over_a_fast_link(board):
    board.load(photo_model())
    second = SerialDriver(VirtualPort(board.port.chip), max_baud=3_000_000)
    assert (second.port.baudrate, second.held_checksum) == (3_000_000, board.held_checksum)


@pytest.mark.parametrize(
    ("opcode", "body"),
    [
        (0x01, b""),
        (Opcode.COUNT, b"ab"),
        (Opcode.COUNT, bytes(3 * (protocol.MAX_SAMPLES + 1))),
        (Opcode.LOAD, b""),
        (Opcode.BAUD, b"\3\0"),
        (Opcode.BAUD, b"\0\2"),
    ],
    ids=["opcode", "half a sample", "overflow", "empty load", "fast divisor", "slow divisor"],
)
def test_bad_requests_are_refused_and_change_nothing(board, opcode, body):
    board.load(photo_model())
    board.port.write(protocol.encode_request(opcode, 7, body))
    board.port.sleep(0.04)
    (reply,) = Link(board.port).receive(wait=False)
    assert (reply.status, reply.checksum) == (Status.REFUSED, board.held_checksum)


def test_a_member_with_too_many_terms_is_refused(board):
    member = signed_model().members[0]
    doubled = replace(
        member,
        support_vectors=np.tile(member.support_vectors, (2, 1)),
        alpha=np.tile(member.alpha, 2),
    )
    with pytest.raises(gausswire.GausswireError, match="64 support vectors and the core holds 32"):
        board.load(gausswire.Model((doubled,)))


def test_waveforms_on_request(tmp_path):
    path = tmp_path / "a wave & more.vcd"
    with gausswire.open_device("sim", waveforms=path):
        pass
    text = path.read_text()
    assert " tx $end" in text
    assert text.count("\n#") > 10_000


def test_a_missing_compiler_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("GAUSSWIRE_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setitem(compiler.sys.modules, "ziglang", None)
    with pytest.raises(gausswire.GausswireError, match=r"install g\+\+ .*\[zig\]"):
        PinChip.from_gateware(CoreConfig())
