"""Choosing the narrowest words on which a converted model still decides as its floats do."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.constants import Masks, mask_type
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import LIMITS, NumberFormat

from ..arrays import Floats
from ..exact.kernels import integer_sums
from ..exact.member import Member, gamma_of
from ..model.encoding import ScaledEncoding
from ..model.model import Model
from ..parallel import ordered_map, spans

NARROWEST = 10
NEAR_SHARE, MIN_NEAR = 0.05, 30
"""The rows nearest the boundary, from which its crowding is estimated."""
MAX_RISK = 1e-3
"""The widest words are accepted with a warning up to this risk, if they agree on every row."""
SOLVER_TOLERANCE = 1e-3

log = logging.getLogger("gausswire")


def encodings(members: Sequence[Member], encoding: ScaledEncoding) -> Iterator[ScaledEncoding]:
    """For each width of feature, the finest grid that still spans the model's whole reach."""
    vectors, gamma = np.vstack([member.support_vectors for member in members]), members[0].gamma
    span = float(np.ptp(vectors, axis=0).max())
    centre = (vectors.min(axis=0) + vectors.max(axis=0)) / 2
    for bits in range(NARROWEST, LIMITS["feature_bits"][1] + 1):
        for shift in range(2 * bits, LIMITS["max_shift"][0] - 1, -1):
            value_bits, step = min(max(20, shift // 2 + 5), 28), math.sqrt(gamma_of(shift) / gamma)
            reach = math.sqrt((value_bits + 1) * 2**shift)
            if span / step + 2 * reach + 4 <= 1 << bits:
                number = NumberFormat(vectors.shape[1], bits, shift, shift, value_bits)
                yield replace(encoding, number=number, centre=centre, step=step)
                break


def best_threshold(
    sums: NDArray[np.int64], accepted: NDArray[np.bool_], nominal: int, slack: int
) -> int:
    """The threshold within `slack` that agrees on the most rows; of those, the nearest.

    A row that is also a support vector lies on the boundary, and it may be a very common row.
    """
    near = sums[np.abs(sums - nominal) <= slack]
    choices = np.unique(np.r_[nominal, near, near - 1])
    wrong = np.searchsorted(np.sort(sums[accepted]), choices, "right")
    wrong -= np.searchsorted(np.sort(sums[~accepted]), choices, "right")
    return int(choices[np.lexsort((np.abs(choices - nominal), wrong))[0]])


def masks_of(accepted: NDArray[np.bool_]) -> Masks:
    kind = mask_type(accepted.shape[1])
    return (accepted @ (1 << np.arange(accepted.shape[1]))).astype(kind)


def near_count(rows: int) -> int:
    return max(MIN_NEAR, round(NEAR_SHARE * rows))


def risk_of(error: float, margins: Floats) -> float:
    """New rows differ about as often as these fall within one error of the boundary."""
    distinct = np.unique(np.abs(margins))
    crowd = min(near_count(len(margins)), len(distinct))
    if not crowd or not error:
        return 0
    return min(error * crowd / len(distinct) / (2 * max(float(distinct[crowd - 1]), error / 2)), 1)


@dataclass(frozen=True)
class Trial:
    model: Model
    differing: int
    errors: list[float]
    """Each member's mean rounding error in its decision function, near its boundary."""
    risk: float
    """The expected share of new rows that would differ."""


class WidthSearch:
    """On `rows`, with a float model whose encoding has no grid yet."""

    def __init__(self, model: Model, rows: Floats) -> None:
        self.model, self.rows = model, rows
        self.margins = model.decision_function(rows)
        masks = masks_of(self.margins > 0)
        self.classes = model.classes.of(masks)
        flipped = (masks ^ masks.dtype.type(1 << member) for member in range(len(model.members)))
        self.matters = [model.classes.of(each) != self.classes for each in flipped]
        """For each member, the rows whose class its decision would change."""

    def risk(self, errors: Sequence[float], least_margin: float = -1) -> float:
        total = 0.0
        for error, margins, matters in zip(errors, self.margins.T, self.matters, strict=True):
            total += matters.mean() * risk_of(
                error, margins[matters & (np.abs(margins) > least_margin)]
            )
        return min(float(total), 1)

    def attempt(self, model: Model) -> Trial:
        number, samples = model.number, model.encode(self.rows)
        blocks, placed, errors, accepted = spans(len(samples), 2048), [], [], []
        for member, fixed, margins in zip(
            model.members, model.constants.members, self.margins.T, strict=True
        ):
            parts = ordered_map(
                lambda span, fixed=fixed: integer_sums(fixed, samples[span], number), blocks
            )
            sums, scale = np.concatenate(list(parts)), number.one / member.unit
            near = np.argsort(np.abs(margins))[: near_count(len(samples))]
            misses = np.abs(sums[near] - (margins[near] + member.rho) * scale)
            slack = min(math.ceil(misses.max()), model.encoding.threshold_slack(fixed) - 1)
            threshold = best_threshold(sums, margins > 0, fixed.threshold, slack)
            errors.append(float(misses.mean() + abs(threshold - fixed.threshold)) / scale)
            placed.append(member.with_threshold(threshold))
            accepted.append(sums > threshold)
        differing = np.sum(model.classes.of(masks_of(np.transpose(accepted))) != self.classes)
        return Trial(
            replace(model, members=tuple(placed)), int(differing), errors, self.risk(errors)
        )

    def narrowest(self, risk: float, tolerated: int) -> Trial:
        """The first within `risk` that differs on at most `tolerated` rows, or else the best."""
        trials: list[Trial] = []
        for encoding in encodings(self.model.members, self.model.encoding):  # pyright: ignore
            trials.append(trial := self.attempt(replace(self.model, encoding=encoding)))
            if trial.risk <= risk and trial.differing <= tolerated:
                return trial
        if not trials:
            raise GausswireError(
                "the support vectors are spread over too many kernel widths for 24-bit features; "
                "scale the features or lower gamma"
            )
        self.check_agreement(best := min(trials, key=lambda t: (t.differing, t.risk)), risk)
        return best

    def check_agreement(self, trial: Trial, risk: float) -> None:
        # A one-class SVM's support vectors lie on its boundary, where new rows do not crowd.
        rows, expected = len(self.rows), self.risk(trial.errors, SOLVER_TOLERANCE)
        share = max(expected, trial.differing / rows)
        if trial.differing > risk * rows or expected > max(risk, MAX_RISK):
            raise GausswireError(
                f"even the widest words differ from the estimator on {trial.differing:,} of "
                f"{rows:,} rows, and would on about {expected:.2%} of new ones, as its terms "
                "cancel too finely; fit it with a smaller C, or accept that with "
                f"risk={min(1.1 * share, 1):.2g}"
            )
        if trial.risk > risk:
            log.warning("even the widest words leave a risk of %.2g, above %.2g", trial.risk, risk)
