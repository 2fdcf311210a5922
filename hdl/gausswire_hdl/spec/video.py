"""What a core in line with video does besides deciding, and what its ports then carry."""

from dataclasses import dataclass

from .config import CoreConfig
from .errors import GausswireError
from .number import NumberFormat
from .protocol import feature_bytes, sample_bytes

COUNTER_BITS = 32
SIZE_BITS = 16
CLASS_BITS = 4
"""A class is numbered from 1, and 0 is no class."""
FRAME_ERRORS = {
    "early_line_end": "A line was short. It is not padded",
    "late_line_end": "A line was long. Its extra samples are dropped",
    "early_start": "The next frame began before this one was complete",
    "late_start": "More lines followed, and are dropped. This is set after the frame's report",
}
"""In the order, and with the treatment, of AMD's video design guide, UG934."""
ORDERS = {"rgb": (0, 1, 2), "ug934": (2, 0, 1)}
"""The byte that each of red, green and blue is in."""


@dataclass(frozen=True)
class VideoOptions:
    loadable: bool = False
    framed: bool = False
    """Whether it is given the frame's size, to report a frame at its end and flag a broken one."""
    passes_video: bool = False
    """Whether each sample, and its class, come out beside its mask."""
    with_sums: bool = False
    order: str = "rgb"

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise GausswireError(f"order must be {' or '.join(ORDERS)}, not {self.order!r}")
        if self.loadable:
            object.__setattr__(self, "framed", True)

    def feature_starts(self, number: NumberFormat) -> list[int]:
        """Each feature's lowest bit in `s_axis_tdata`."""
        places = range(number.features) if self.order == "rgb" else ORDERS[self.order]
        return [8 * feature_bytes(number) * place for place in places]

    def output_fields(self, config: CoreConfig) -> dict[str, int]:
        """The names and widths of the parts of `m_axis_tdata`, from the lowest bit."""
        video = {"sample": 8 * sample_bytes(config.number), "class": 8} if self.passes_video else {}
        sums = range(config.members if self.with_sums else 0)
        sum_bits = 32 if config.sum_bits <= 32 else 64
        return {
            **video,
            "mask": 8 * -(-config.members // 8),
            **{f"sum {n}": sum_bits for n in sums},
        }


PLAIN = VideoOptions()


def most_classes(config: CoreConfig) -> int:
    """That a core with these members can tell apart. One member can vote for two."""
    return min(max(config.members, 2), (1 << CLASS_BITS) - 1)
