"""Compiled gateware at its stream ports, which is far quicker than through a UART."""

import math
import weakref
from collections.abc import Callable
from ctypes import c_uint64, c_void_p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec import records
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants

from .compiler import compile_component
from .pins import longest_work, quiet_cycles, sweep_cycles


class Transfer(NamedTuple):
    taken: int
    words: NDArray[np.uint32]
    cycles: int


class CompiledStream:
    """The component that `make` returns, known in the cache by `identity`."""

    def __init__(
        self, identity: object, make: Callable[[], object], quiet: int, models: str = ""
    ) -> None:
        def make_bench() -> object:
            from .stream_bench import StreamBench

            return StreamBench(make())

        self.library = compile_component("stream.cc", identity, make_bench, models=models)
        self.library.create.restype = c_void_p
        self.quiet = quiet
        self.power_on()

    def power_on(self) -> None:
        self.handle = c_void_p(self.library.create())
        weakref.finalize(self, self.library.destroy, self.handle)

    def transfer(self, words: NDArray, most: int) -> Transfer:
        """Each row of `words` is one payload, in 32-bit parts. At most `most` words come back."""
        words, received = np.ascontiguousarray(words, np.uint32), np.empty(most, np.uint32)
        counts = (c_uint64 * 3)(len(words), most)
        pointers = words.ctypes.data_as(c_void_p), received.ctypes.data_as(c_void_p)
        self.library.run(self.handle, *pointers, counts, c_uint64(self.quiet))
        return Transfer(counts[0], received[: counts[1]], counts[2])


class CompiledCore(CompiledStream):
    """The ensemble that a build or an export with this configuration holds."""

    def __init__(self, config: CoreConfig, constants: Constants) -> None:
        def make() -> object:
            from gausswire_hdl.video import make_ensemble

            return make_ensemble(config, constants)

        self.number = config.number
        identity = "core", config, records.records(constants, config)
        super().__init__(identity, make, quiet_cycles(config))

    def label(self, samples: NDArray) -> Transfer:
        bits = self.number.feature_bits
        words = np.zeros((len(samples), self.number.features * bits // 32 + 2), np.uint64)
        for feature, column in enumerate(samples.T):
            part, offset = divmod(feature * bits, 32)
            shifted = column.astype(np.uint64) << np.uint64(offset)
            words[:, part] |= shifted & np.uint64(0xFFFFFFFF)
            words[:, part + 1] |= shifted >> np.uint64(32)
        return self.transfer(words[:, : -(-self.number.features * bits // 32)], len(samples))


class ByteChip(CompiledStream):
    """The serial device without its UART, as a chip for a virtual port. Its work takes no time."""

    def __init__(self, config: CoreConfig) -> None:
        def make() -> object:
            from gausswire_hdl.link import ByteDevice

            return ByteDevice(config)

        self.config = config
        self.taken = b""
        super().__init__(("bytes", config), make, longest_work(config))

    def is_sending(self) -> bool:
        return False

    def run(self, offered: bytes, baud: float, seconds: float) -> tuple[int, bytes]:
        if not offered:
            return 0, b""
        # A request may have begun in the last call.
        self.quiet = longest_work(self.config) + sweep_cycles(self.taken + offered, self.config)
        line = np.frombuffer(offered[: math.ceil(baud * seconds / 10)], np.uint8)
        taken, words, _ = self.transfer(line, 32 * len(line) + 1024)
        self.taken = offered[:taken]
        return taken, words.astype(np.uint8).tobytes()
