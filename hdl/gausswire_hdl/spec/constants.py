"""A model as fixed-point constants, and the integer model that every device must equal."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import sensor
from .number import Integers, NumberFormat, power

Masks = NDArray[np.unsignedinteger]
"""One number per sample, whose bit i is set when member i accepts the sample."""


def mask_type(members: int) -> np.dtype[np.unsignedinteger]:
    return np.min_scalar_type((1 << members) - 1)


@dataclass(frozen=True, eq=False)
class FixedMember:
    """Accepts x when Σ signₙ · power(‖x − vectorₙ‖² + biasₙ, shift) > threshold."""

    vectors: Integers
    biases: Integers
    signs: Integers
    shift: int
    threshold: int

    def __len__(self) -> int:
        return len(self.vectors)

    def sums(self, samples: ArrayLike, number: NumberFormat) -> Integers:
        offsets = np.asarray(samples, np.int64)[:, None, :] - self.vectors
        exponents = np.einsum("stf,stf->st", offsets, offsets) + self.biases
        return power(exponents, self.shift, number.table) @ self.signs

    def accepts(self, sums: Integers) -> NDArray[np.bool_]:
        return sums > self.threshold


SumsOf = Callable[[FixedMember, Any, NumberFormat], Integers]


class Tracking(NamedTuple):
    """What a model tells a camera, besides its members. The defaults are for one unnamed class."""

    class_of_mask: tuple[int, ...] = ()
    """For each mask from 0 to 255, as `Classes.of_octets`. Without it, any but 0 is the class 0."""
    trigger_class: int = 0
    trigger_area: int = 2000
    """The pin is driven by a blob of that class with this many pixels: a ball 50 pixels wide."""
    sensor_steps: tuple[tuple[int, int], ...] = sensor.SETTLE_AND_LOCK


@dataclass(frozen=True, eq=False)
class Constants:
    number: NumberFormat
    members: tuple[FixedMember, ...]
    weights: tuple[int, ...] = ()
    """The signature, as `spec.camera.match_weights` gives it to a camera's trigger."""
    tracking: Tracking = field(default_factory=Tracking)

    @property
    def sizes(self) -> list[int]:
        """Each member's terms."""
        return [len(member) for member in self.members]

    @property
    def terms(self) -> int:
        return sum(map(len, self.members))

    def sums(self, samples: ArrayLike) -> Integers:
        """Each member's sum, as samples × members."""
        return np.stack([member.sums(samples, self.number) for member in self.members], axis=1)

    def masks(self, samples: ArrayLike, sums_of: SumsOf = FixedMember.sums) -> Masks:
        """`sums_of` may be a quicker equal of `FixedMember.sums`."""
        masks = np.zeros(len(samples), mask_type(len(self.members)))  # pyright: ignore
        for index, member in enumerate(self.members):
            accepted = member.accepts(sums_of(member, samples, self.number))
            masks |= accepted.astype(masks.dtype) << index
        return masks

    def describe(self) -> str:
        """The constants as JSON for people to read, with a line for each term."""
        document = {
            "rule": "a member accepts x when the sum over its terms of "
            "sign * one * 2^(-(|x - vector|^2 + bias) / 2^shift) exceeds its threshold",
            "number_format": asdict(self.number),
            "one": self.number.one,
            "members": [
                {
                    "shift": member.shift,
                    "threshold": member.threshold,
                    "terms": [
                        {"vector": vector.tolist(), "bias": int(bias), "sign": int(sign)}
                        for vector, bias, sign in zip(
                            member.vectors, member.biases, member.signs, strict=True
                        )
                    ],
                }
                for member in self.members
            ],
        }
        text = json.dumps(document, indent=1)
        return re.sub(r'{\s+"vector"[^}]*}', lambda term: json.dumps(json.loads(term[0])), text)
