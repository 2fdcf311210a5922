"""What a serial device's block RAMs hold at power-on.

A built-in model lives only in these two memories, so a routed design can be given another. Its
terms are in the term memory. The rest waits in the receive buffer, as a LOAD request.
"""

from typing import NamedTuple

from . import protocol, records, rows
from .config import CoreConfig
from .constants import Constants
from .errors import GausswireError

RECEIVE_BUFFER_BYTES = 512
REQUEST_BYTES = 256
"""The part of the buffer that is full at power-on. Flags pad the request, and are passed over."""


class PowerOn(NamedTuple):
    term_memory: list[int]
    receive_buffer: list[int]

    @classmethod
    def of(cls, config: CoreConfig, constants: Constants | None) -> "PowerOn":
        terms, request = [], b""
        if constants and not config.folded:
            terms = rows.joined(rows.term_rows(constants, config), rows.RowLayout(config).width)
            body = records.load_body(constants, config, with_terms=False)
            request = protocol.encode_request(protocol.Opcode.LOAD, 0, body)
        if len(request) > REQUEST_BYTES:
            raise GausswireError("the model has too many wide members to build in; use `export`")
        return cls(terms, list(request.ljust(RECEIVE_BUFFER_BYTES, bytes([protocol.FLAG]))))
