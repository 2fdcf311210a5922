"""A model: the float numbers that define it, and the constants that hardware is given."""

import math
import os
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gausswire_hdl.spec.camera import match_weights
from gausswire_hdl.spec.constants import Constants, FixedMember
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import STANDARD, NumberFormat

from .parallel import spans
from .tables.columns import RGB, Features, rgb_places
from .transform import (
    Floats,
    Samples,
    Transform,
    check_features,
    check_not_unit_range,
    check_samples,
    in_column_order,
)

if TYPE_CHECKING:
    from .devices import Device

MAX_MEMBERS = 32
MAX_SUPPORT_VECTORS = 2048
KERNELS_AT_ONCE = 1 << 16


def gamma_of(shift: int) -> float:
    return math.log(2) / 2**shift


def nearest_shift(gamma: float) -> int:
    return round(math.log2(math.log(2) / gamma))


def gaussian_kernel(samples: ArrayLike, vectors: Floats, gamma: float) -> Floats:
    """exp(−γ‖x − s‖²), as samples × vectors."""
    samples = np.asarray(samples, np.float64)
    distances = np.zeros((len(samples), len(vectors)))
    for feature in range(vectors.shape[1]):
        distances += np.square(samples[:, feature, None] - vectors[:, feature])
    return np.exp(-gamma * distances)


@dataclass(frozen=True, eq=False)
class Member:
    """Accepts x when Σ αₙ·exp(−γ‖x − sₙ‖²) > ρ. `threshold` is ρ for the integer model."""

    support_vectors: Floats
    alpha: Floats
    gamma: float
    rho: float
    threshold: int | None = None
    threshold_rho: float | None = None
    """The ρ that `threshold` was placed for. With any other, the threshold is derived afresh."""

    def __post_init__(self) -> None:
        if self.threshold is not None and self.threshold_rho is None:
            object.__setattr__(self, "threshold_rho", self.rho)

    def with_threshold(self, threshold: int, rho: float | None = None) -> "Member":
        rho = self.rho if rho is None else rho
        return replace(self, rho=rho, threshold=threshold, threshold_rho=rho)

    def sums(self, samples: ArrayLike) -> Floats:
        rows = np.asarray(samples)
        sums = np.empty(len(rows))
        for span in spans(len(rows), KERNELS_AT_ONCE // len(self.alpha)):
            sums[span] = gaussian_kernel(rows[span], self.support_vectors, self.gamma) @ self.alpha
        return sums

    @property
    def unit(self) -> float:
        """The α that the integer model calls one."""
        return float(np.abs(self.alpha).max())

    def fixed(self, number: NumberFormat) -> FixedMember:
        """The nearest constants. Terms too small for the format's β are left out."""
        shift = nearest_shift(self.gamma)
        with np.errstate(divide="ignore"):
            biases = np.rint(-np.log2(np.abs(self.alpha) / self.unit) * 2**shift)
        kept = biases < 1 << number.bias_bits
        threshold = self.threshold
        if threshold is None or self.threshold_rho != self.rho:
            reach = int(kept.sum()) * (number.one + 1)  # no sum is further from zero
            threshold = math.floor(np.clip(self.rho / self.unit * number.one, -reach - 1, reach))
        return FixedMember(
            np.rint(self.support_vectors[kept]).astype(np.int64),
            biases[kept].astype(np.int64),
            np.sign(self.alpha[kept]).astype(np.int64),
            shift,
            threshold,
        )


@dataclass(frozen=True)
class Report:
    """What `convert` chose, and the agreement with the estimator that it reached."""

    feature_bits: int
    value_bits: int
    rows: int
    differing: int
    risk: float
    """The expected share of new rows that differ."""
    differing_colours: int | None
    """Of all 2²⁴ inputs, for a model of three 8-bit channels."""

    @property
    def agreement(self) -> float:
        return 1 - self.differing / self.rows

    def __str__(self) -> str:
        text = (
            f"{self.feature_bits}-bit features and {self.value_bits}-bit terms agree on "
            f"{self.rows - self.differing:,} of {self.rows:,} rows; expect {self.risk * 1e6:.2g} "
            "in a million new rows to differ"
        )
        if self.differing_colours is not None:
            text += f"; {self.differing_colours:,} of all 16,777,216 inputs differ"
        return text


@dataclass(frozen=True, eq=False)
class Model:
    members: tuple[Member, ...]
    number: NumberFormat = STANDARD
    signature: Floats | None = None
    """The share of the reference's pixels that each member accepts."""
    learner: dict[str, Any] | None = field(default=None, repr=False)
    transform: Transform | None = None
    labels: tuple[Any, ...] | None = None
    """What `predict` gives when no member accepts, and when one does; by default −1 and 1."""
    report: Report | None = None

    def on_grid(self, member: Member) -> Member:
        """The member in the units of a device's samples."""
        if not self.transform:
            return member
        vectors = self.transform.on_grid(member.support_vectors, self.number.feature_bits)
        gamma = member.gamma * self.transform.step**2
        return replace(member, support_vectors=vectors.astype(np.float64), gamma=gamma)

    @cached_property
    def constants(self) -> Constants:
        members = tuple(self.on_grid(member).fixed(self.number) for member in self.members)
        weights = () if self.signature is None else match_weights(self.signature.tolist())
        return Constants(self.number, members, weights)

    def threshold_slack(self, fixed: FixedMember) -> int:
        """How far rounding can put a member's threshold from its scaled ρ."""
        error = self.number.term_error
        if self.transform:  # the inputs are rounded too
            error += math.ceil(self.number.one * math.sqrt(self.number.features / 2**fixed.shift))
        return 2 * len(fixed) * error + 2

    @property
    def is_for_octets(self) -> bool:
        """Whether its inputs are three whole numbers from 0 to 255, so that all can be tried."""
        return self.transform.from_colours if self.transform else self.number.is_rgb

    @property
    def features(self) -> Features:
        if not self.transform:
            return Features(self.number.features, RGB if self.number.is_rgb else None)
        return Features(self.number.features, self.transform.names, self.transform.from_colours)

    def channel_order(self) -> list[int]:
        """The channel of an RGB pixel that each feature is. Raises unless it is for colours."""
        places = rgb_places(names := self.features.names or RGB)
        if not self.is_for_octets or not places:
            takes = f" but for {', '.join(names)}" if self.is_for_octets else ""
            raise GausswireError(
                f"this model is not for RGB colours{takes}; use it with `gausswire predict`"
            )
        return np.argsort(places).tolist()

    def from_rgb(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """RGB pixels as samples, for a model that may have been fitted on B, G, R."""
        order = self.channel_order()
        return pixels if order == sorted(order) else pixels[..., order]

    def _checked(self, samples: Any) -> Any:
        samples = in_column_order(samples, self.features)
        if self.is_for_octets:
            check_not_unit_range(samples)
        return samples

    def scaled(self, samples: Any) -> Floats:
        """Samples as the float model's kernels see them."""
        if self.transform:
            return self.transform.scaled(self._checked(samples))
        return check_features(self._checked(samples), self.number.features)

    def encode(self, samples: Any) -> Samples:
        """Samples as a device takes them."""
        if self.transform:
            return self.transform.on_grid(self.scaled(samples), self.number.feature_bits)
        return check_samples(self._checked(samples), self.number)

    def decision_function(self, samples: ArrayLike) -> Floats:
        """The float model: each member's sum less its ρ, as samples × members."""
        scaled = self.scaled(samples)
        return np.stack([member.sums(scaled) - member.rho for member in self.members], axis=1)

    def predict(self, samples: ArrayLike, device: "str | Device" = "cpu") -> NDArray[Any]:
        """The integer model's label for each sample, from an open device or one named."""
        from .devices import open_device

        with open_device(device) if isinstance(device, str) else nullcontext(device) as opened:
            opened.load(self)
            accepted = opened.label(samples) != 0
        return np.array(self.labels or (-1, 1))[accepted.astype(np.intp)]

    def save(self, path: str | os.PathLike[str]) -> None:
        from .model_file import save

        save(self, path)


def as_model(source: Any) -> Model:
    if not isinstance(model := getattr(source, "model_", source), Model):
        raise GausswireError(
            f"a model or a fitted ColorEnsemble is needed, not {type(source).__name__}; "
            "use gausswire.load(path) for a file, or gausswire.convert for another estimator"
        )
    return model
