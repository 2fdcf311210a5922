"""Meeting a device: what it is, and the fastest baud rate that works."""

import random
from collections.abc import Iterator
from contextlib import suppress

from gausswire_hdl.spec import protocol
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.protocol import Opcode, Reply

from .link import PORT_ERRORS, Link, Stalled

BAUD_RATES = (12_000_000, 6_000_000, 3_000_000, 1_000_000, 460_800)
CYCLES_PER_BYTE = 13
"""How long the gateware's frame decoder takes over a byte."""
SPEED_MARGIN = 1.1
"""For the replies' ends, and a host whose baud rate is a little high."""
PROBE_SAMPLES = 64


def greet(link: Link) -> tuple[CoreConfig, Reply]:
    """Restart the link at the base rate, and ask the device what it is."""
    link.restart()
    reply = link.ask(Opcode.INFO)
    if not reply.body.startswith(protocol.MAGIC) or len(reply.body) < protocol.IDENTITY.size:
        raise Stalled
    _, version = protocol.IDENTITY.unpack_from(reply.body)
    if version != protocol.VERSION:
        raise GausswireError(
            f"the board speaks protocol version {version} and this gausswire speaks "
            f"{protocol.VERSION}; run `gausswire build` and `gausswire flash` again"
        )
    if len(reply.body) < protocol.IDENTITY.size + protocol.CAPACITY.size:
        raise Stalled
    return protocol.decode_capacity(reply.body), reply


def cycles_per_byte(config: CoreConfig, core_cycles: float) -> float:
    """That the device needs over a request's samples, if its core takes so many over each."""
    return SPEED_MARGIN * (CYCLES_PER_BYTE + core_cycles / protocol.sample_bytes(config.number))


def usable_rates(config: CoreConfig, ceiling: int) -> Iterator[tuple[int, int]]:
    """Baud rates and their divisors, fastest first, at which the core keeps up with the line.

    A camera's previews need the fastest line, so its samples are spaced out instead.
    """
    core_cycles = 0 if config.camera else config.cycles_per_sample([config.terms] * config.members)
    needed = cycles_per_byte(config, core_cycles)
    for baud in BAUD_RATES:
        divisor = protocol.divisor(config.clock_hz, baud)
        if baud <= ceiling and divisor and protocol.BITS_PER_BYTE * divisor >= needed:
            yield baud, divisor


def speed_up(link: Link, config: CoreConfig, ceiling: int) -> None:
    """Move to the fastest rate that carries a test pattern, or stay at the base rate."""
    pattern = random.Random(0).randbytes(PROBE_SAMPLES * protocol.sample_bytes(config.number))
    for baud, divisor in usable_rates(config, ceiling):
        # Systems refuse a rate in all of these ways. A port that has gone fails again below.
        with suppress(Stalled, ValueError, NotImplementedError, *PORT_ERRORS):
            link.ask(Opcode.BAUD, protocol.DIVISOR.pack(divisor))
            link.port.baudrate = baud
            link.ask(Opcode.INFO, pattern)
            return
        link.port.baudrate = protocol.BASE_BAUD
        greet(link)
