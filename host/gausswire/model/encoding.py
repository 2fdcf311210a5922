"""From a user's samples to what the float model sees, and to the integers that a device takes."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.constants import FixedMember
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import STANDARD, NumberFormat

from ..arrays import Floats, Pixels, Samples
from ..exact.member import Member
from ..tables.columns import RGB, Features, rgb_places
from .samples import check_features, check_not_unit_range, check_samples, in_column_order

UNBOUNDED = 1e100
WHITE = 255


class Encoding(ABC):
    number: NumberFormat

    @property
    @abstractmethod
    def features(self) -> Features: ...

    @abstractmethod
    def scaled(self, samples: Any) -> Floats:
        """Samples as the float model's kernels see them."""

    @abstractmethod
    def encode(self, samples: Any) -> Samples:
        """Samples as a device takes them."""

    @abstractmethod
    def on_grid(self, member: Member) -> Member:
        """The member in the units of a device's samples."""

    @abstractmethod
    def colour_of(self, member: Member) -> Pixels:
        """A colour to draw the member in."""

    def term_error(self, member: FixedMember) -> int:
        """How far rounding can move one term, in units of its last place."""
        return self.number.term_error

    def threshold_slack(self, member: FixedMember) -> int:
        """How far rounding can put a member's threshold from its scaled ρ."""
        return 2 * len(member) * self.term_error(member) + 2

    def checked(self, samples: Any) -> Any:
        samples = in_column_order(samples, self.features)
        if self.features.are_octets:
            check_not_unit_range(samples)
        return samples

    def channel_order(self) -> list[int]:
        """The channel of an RGB pixel that each feature is. Raises unless they are colours."""
        _, names, are_octets = self.features
        if not are_octets or not (places := rgb_places(names or RGB)):
            takes = f" but for {', '.join(names)}" if are_octets and names else ""
            raise GausswireError(
                f"this model is not for RGB colours{takes}; use it with `gausswire predict`"
            )
        return np.argsort(places).tolist()

    def from_rgb(self, pixels: Pixels) -> Pixels:
        """RGB pixels as samples, for a model that may have been fitted on B, G, R."""
        order = self.channel_order()
        return pixels if order == sorted(order) else pixels[..., order]


@dataclass(frozen=True)
class RgbEncoding(Encoding):
    """Red, green and blue from 0 to 255, which need no scaling."""

    number: NumberFormat = STANDARD

    def __str__(self) -> str:
        return "RGB colours"

    @property
    def features(self) -> Features:
        return Features(len(RGB), RGB, are_octets=True)

    def scaled(self, samples: Any) -> Floats:
        return check_features(self.checked(samples), len(RGB))

    def encode(self, samples: Any) -> Samples:
        return check_samples(self.checked(samples), self.number)

    def on_grid(self, member: Member) -> Member:
        return member

    def colour_of(self, member: Member) -> Pixels:
        """Its positive support vectors, averaged by their α."""
        mean = np.average(member.support_vectors, 0, np.maximum(member.alpha, 1e-12))
        return np.rint(mean).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class ScaledEncoding(Encoding):
    """z = clip(x·scale + offset, low, high) is what the float model sees.

    A device is given (z − centre) / step, rounded and moved to the middle of its range. The step
    turns any γ into ln 2 / 2ᴷ. The range reaches so far past every support vector that all terms
    are zero at its ends, so saturating there changes no decision.
    """

    number: NumberFormat
    scale: Floats
    offset: Floats
    low: Floats
    high: Floats
    centre: Floats
    step: float
    names: tuple[str, ...] | None = None
    from_colours: bool = False
    """Whether it was converted on three whole numbers from 0 to 255."""

    def __str__(self) -> str:
        return f"{self.number.features} features of {self.number.feature_bits} bits"

    @property
    def features(self) -> Features:
        return Features(self.number.features, self.names, self.from_colours)

    def scaled(self, samples: Any) -> Floats:
        rows = check_features(self.checked(samples), self.number.features)
        rows = np.clip(rows, -UNBOUNDED, UNBOUNDED)
        return np.clip(rows * self.scale + self.offset, self.low, self.high)

    def rounded(self, scaled: Floats) -> NDArray[np.int32]:
        half = 1 << self.number.feature_bits - 1
        steps = np.clip((scaled - self.centre) / self.step, -half, half - 1)
        return np.rint(steps).astype(np.int32) + half

    def encode(self, samples: Any) -> Samples:
        return self.rounded(self.scaled(samples))

    def summary(self) -> list[tuple[Any, ...]]:
        """For each feature, the gain, offset and bounds that lead from a reading to its integer."""
        middle = 1 << self.number.feature_bits - 1
        offsets = (self.offset - self.centre) / self.step + middle
        columns = self.scale / self.step, offsets, self.rounded(self.low), self.rounded(self.high)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def on_grid(self, member: Member) -> Member:
        vectors = self.rounded(member.support_vectors).astype(np.float64)
        return replace(member, support_vectors=vectors, gamma=member.gamma * self.step**2)

    def colour_of(self, member: Member) -> Pixels:
        return np.full(3, WHITE, np.uint8)  # its vectors are not colours

    def term_error(self, member: FixedMember) -> int:
        from_inputs = self.number.one * math.sqrt(self.number.features / 2**member.shift)
        return self.number.term_error + math.ceil(from_inputs)
