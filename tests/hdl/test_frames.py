import random

from hypothesis import given
from hypothesis import strategies as st

from gausswire_hdl.serial.frames import FrameDecoder, FrameEncoder
from gausswire_hdl.spec import protocol
from streams import pump

END, INTACT = 1 << 8, 1 << 9
CONTENTS = [b"\x7e", b"\x7d\x5e\x7d\x7d\x7e\x7e", bytes(range(256))]
CONTENTS += [random.Random(seed).randbytes(2) for seed in range(60)]  # some CRCs need escapes


def test_the_crc_is_the_published_one():
    assert protocol.encode_frame(b"123456789")[-5:-1] == (0xCBF43926).to_bytes(4, "little")


@given(st.lists(st.sampled_from([0x7D, 0x7E, 0x5D, 0x5E, 0x20, 0]), max_size=12).map(bytes))
def test_the_host_decodes_what_it_encodes(content):
    frame = protocol.encode_frame(content)[1:-1]
    assert protocol.FLAG not in frame
    assert protocol.decode_frame(frame) == content


def test_the_encoder_equals_the_hosts():
    expected = b"".join(map(protocol.encode_frame, CONTENTS))
    tokens = [token for content in CONTENTS for token in (*content, END)]
    assert bytes(pump(FrameEncoder(), tokens, len(expected))[0]) == expected


def test_the_decoder_reports_damage_and_carries_on():
    damaged = bytearray(protocol.encode_frame(b"abc"))
    damaged[2] ^= 1
    line = bytes(damaged) + b"ab\x7d" + b"".join(map(protocol.encode_frame, CONTENTS))
    expected = [*b"acc", END] + [token for data in CONTENTS for token in (*data, END | INTACT)]
    tokens, _ = pump(FrameDecoder(), list(line), len(expected))
    assert [END | INTACT * t.intact if t.end else t.data for t in tokens] == expected
