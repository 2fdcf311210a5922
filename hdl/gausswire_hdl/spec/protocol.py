"""The wire protocol. docs/protocol.md describes it for people."""

import binascii
import struct
import zlib
from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .config import CoreConfig
from .number import NumberFormat

VERSION = 2
MAGIC = b"GW"

FLAG = 0x7E
ESCAPE = 0x7D
FLIP = 0x20
CRC_BYTES = 4

BITS_PER_BYTE = 10  # on the line, with the start and stop bits
BASE_BAUD = 115_200
BREAK_SECONDS = 150e-6
"""A line held low this long, as no character at BASE_BAUD is, returns the device to BASE_BAUD."""
MIN_DIVISOR = 4

MASK_BITS = 8
COUNTER_BITS = 12
MAX_SAMPLES = (1 << COUNTER_BITS) - 1

HEADER = struct.Struct("<BH")  # opcode, sequence number
TRAILER = struct.Struct("<BI")  # status, checksum of the model held
DIVISOR = struct.Struct("<H")
COUNTERS = struct.Struct(f"<{MASK_BITS + 2}H")  # one per member, rejected, samples
IDENTITY = struct.Struct("<2sB")  # magic, version: the same in every version
SWEEP = struct.Struct("<HI")  # the masks' CRC-16, the cycles for which the core was busy
SWEEP_COLOURS = 2048

NUMBER_FIELDS = ("features", "feature_bits", "min_shift", "max_shift", "value_bits")
CORE_FIELDS = {
    **{"members": "B", "terms": "H", "comparators": "B", "lanes": "B", "cycles_per_term": "B"},
    **{"clock_hz": "I", "folded": "?", "camera": "?", "unrolled": "?"},
}
CAPACITY = struct.Struct("<" + "B" * len(NUMBER_FIELDS) + "".join(CORE_FIELDS.values()))
"""What a device says of its core. A change to it needs a new `VERSION`."""
INFO_REPLY_BYTES = (
    2
    + CRC_BYTES
    + sum(part.size for part in (HEADER, IDENTITY, CAPACITY, SWEEP, COUNTERS, TRAILER))
)


class Opcode(IntEnum):
    """Any two differ in at least four bits."""

    INFO = 0x33
    BAUD = 0x55
    LOAD = 0x96
    COUNT = 0xCC
    LABEL = 0xAA
    SWEEP = 0x3C
    SNAPSHOT = 0x69
    # A camera sends these two unasked.
    REPORT = 0xF0
    ROW = 0x0F


class Status(IntFlag):
    OK = 0
    DAMAGED = 1  # the request failed its CRC
    REFUSED = 2  # unknown opcode, wrong length or impossible divisor
    NO_MODEL = 4


class LineFaults(IntFlag):
    """What the device's UART has met since its last reply. These share the status byte."""

    NONE = 0
    FRAMING_ERROR = 8  # a byte had no stop bit
    OVERFLOW = 16  # a byte found the receive buffer full


class Reply(NamedTuple):
    opcode: int
    sequence: int
    body: bytes
    status: Status
    checksum: int
    line_faults: LineFaults


def encode_frame(content: bytes) -> bytes:
    """Append the CRC-32, escape the two special bytes, and put a flag at each end."""
    data = content + zlib.crc32(content).to_bytes(CRC_BYTES, "little")
    for special in (ESCAPE, FLAG):
        data = data.replace(bytes([special]), bytes([ESCAPE, special ^ FLIP]))
    return bytes([FLAG]) + data + bytes([FLAG])


def decode_frame(data: bytes) -> bytes | None:
    """The content of what stood between two flags, or None if it is damaged."""
    for special in (FLAG, ESCAPE):
        data = data.replace(bytes([ESCAPE, special ^ FLIP]), bytes([special]))
    content, crc = data[:-CRC_BYTES], data[-CRC_BYTES:]
    return content if crc == zlib.crc32(content).to_bytes(CRC_BYTES, "little") else None


def encode_request(opcode: int, sequence: int, body: bytes = b"") -> bytes:
    return encode_frame(HEADER.pack(opcode, sequence) + body)


def decode_reply(data: bytes) -> Reply | None:
    content = decode_frame(data)
    if content is None or len(content) < HEADER.size + TRAILER.size:
        return None
    status, checksum = TRAILER.unpack(content[-TRAILER.size :])
    opcode, sequence = HEADER.unpack_from(content)
    faults = status & (LineFaults.FRAMING_ERROR | LineFaults.OVERFLOW)
    body = content[HEADER.size : -TRAILER.size]
    return Reply(opcode, sequence, body, Status(status - faults), checksum, LineFaults(faults))


def encode_info(config: CoreConfig) -> bytes:
    number = [getattr(config.number, name) for name in NUMBER_FIELDS]
    core = [getattr(config, name) for name in CORE_FIELDS]
    return IDENTITY.pack(MAGIC, VERSION) + CAPACITY.pack(*number, *core)


def decode_capacity(info: bytes) -> CoreConfig:
    values = iter(CAPACITY.unpack_from(info, IDENTITY.size))
    number = NumberFormat(**dict(zip(NUMBER_FIELDS, values, strict=False)))
    return CoreConfig(number, **dict(zip(CORE_FIELDS, values, strict=True)))


def sweep_checksum(masks: NDArray[np.uint8]) -> int:
    """CRC-16/XMODEM."""
    return binascii.crc_hqx(masks.tobytes(), 0)


def feature_bytes(number: NumberFormat) -> int:
    return -(-number.feature_bits // 8)


def sample_bytes(number: NumberFormat) -> int:
    return number.features * feature_bytes(number)


def encode_samples(samples: NDArray[np.integer], number: NumberFormat) -> bytes:
    """Each feature as a little-endian number of whole bytes."""
    octets = np.ascontiguousarray(samples, "<u4")[..., None].view(np.uint8)
    return octets[..., : feature_bytes(number)].tobytes()


def divisor(clock_hz: int, baud: int) -> int | None:
    """Clock cycles a bit, or None if the clock cannot make this baud rate within 1%."""
    cycles = round(clock_hz / baud)
    return cycles if cycles >= MIN_DIVISOR and abs(clock_hz / cycles / baud - 1) < 0.01 else None
