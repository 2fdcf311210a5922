"""scikit-learn's RBF models as gausswire models, with word widths chosen on a sample."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.classes import Classes
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import LIMITS, NumberFormat

from ..arrays import Floats
from ..exact.kernels import integer_sums
from ..exact.member import Member, gamma_of
from ..exact.verify import verify
from ..model.encoding import ScaledEncoding
from ..model.model import Model
from ..model.origin import Converted, Report
from ..model.samples import check_features, in_column_order
from ..parallel import ordered_map, spans
from ..tables.columns import Features
from .sklearn_parts import Parts, take_apart

MAX_ROWS = 50_000
NARROWEST = 10
NEAR_SHARE, MIN_NEAR = 0.05, 30
"""The rows nearest the boundary, from which its crowding is estimated."""
MAX_RISK = 1e-3
"""The widest words are accepted with a warning up to this risk, if they agree on every row."""
SOLVER_TOLERANCE = 1e-3

log = logging.getLogger("gausswire")


def number_formats(parts: Parts) -> Iterator[NumberFormat]:
    """For each width of feature, the finest grid that still spans the model's whole reach."""
    vectors, gamma = parts.member.support_vectors, parts.member.gamma
    span = float(np.ptp(vectors, axis=0).max())
    for bits in range(NARROWEST, LIMITS["feature_bits"][1] + 1):
        for shift in range(2 * bits, LIMITS["max_shift"][0] - 1, -1):
            value_bits = min(max(20, shift // 2 + 5), 28)
            reach = math.sqrt((value_bits + 1) * 2**shift)
            if span / math.sqrt(gamma_of(shift) / gamma) + 2 * reach + 4 <= 1 << bits:
                yield NumberFormat(vectors.shape[1], bits, shift, shift, value_bits)
                break


def in_format(parts: Parts, number: NumberFormat, from_colours: bool) -> Model:
    vectors = parts.member.support_vectors
    centre = (vectors.min(axis=0) + vectors.max(axis=0)) / 2
    step = math.sqrt(gamma_of(number.max_shift) / parts.member.gamma)
    encoding = ScaledEncoding(number, *parts.scaler, centre, step, parts.names, from_colours)
    return Model((parts.member,), encoding, Converted(), Classes.either(*parts.labels))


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


@dataclass(frozen=True)
class Trial:
    model: Model
    differing: int
    error: float
    """The mean rounding error of the decision function, near the boundary."""
    risk: float
    """The expected share of new rows that would differ."""


def near_count(rows: int) -> int:
    return max(MIN_NEAR, round(NEAR_SHARE * rows))


def risk_of(error: float, margins: Floats) -> float:
    """New rows differ about as often as these fall within one error of the boundary."""
    distinct = np.unique(np.abs(margins))
    crowd = min(near_count(len(margins)), len(distinct))
    if not crowd or not error:
        return 0
    return min(error * crowd / len(distinct) / (2 * max(float(distinct[crowd - 1]), error / 2)), 1)


def try_format(model: Model, rows: Floats, margins: Floats, accepted: NDArray[np.bool_]) -> Trial:
    (member,), (fixed,), number = model.members, model.constants.members, model.number
    samples = model.encode(rows)
    parts = ordered_map(
        lambda span: integer_sums(fixed, samples[span], number), spans(len(rows), 2048)
    )
    sums, scale = np.concatenate(list(parts)), number.one / member.unit
    near = np.argsort(np.abs(margins))[: near_count(len(rows))]
    errors = np.abs(sums[near] - (margins[near] + member.rho) * scale)
    slack = min(math.ceil(errors.max()), model.encoding.threshold_slack(fixed) - 1)
    threshold = best_threshold(sums, accepted, fixed.threshold, slack)

    error = float(errors.mean() + abs(threshold - fixed.threshold)) / scale
    placed: tuple[Member, ...] = (member.with_threshold(threshold),)
    differing = int(np.sum((sums > threshold) != accepted))
    return Trial(replace(model, members=placed), differing, error, risk_of(error, margins))


def check_agreement(trial: Trial, margins: Floats, risk: float) -> None:
    # A one-class SVM's support vectors lie on its boundary, where new rows do not crowd.
    rows, expected = len(margins), risk_of(trial.error, margins[np.abs(margins) > SOLVER_TOLERANCE])
    share = max(expected, trial.differing / rows)
    if trial.differing > risk * rows or expected > max(risk, MAX_RISK):
        raise GausswireError(
            f"even the widest words differ from the estimator on {trial.differing:,} of {rows:,} "
            f"rows, and would on about {expected:.2%} of new ones, as its terms cancel too "
            f"finely; fit it with a smaller C, or accept that with risk={min(1.1 * share, 1):.2g}"
        )
    if trial.risk > risk:
        log.warning("even the widest words leave a risk of %.2g, above %.2g", trial.risk, risk)


def convert(estimator: Any, X: Any, *, risk: float = 5e-6) -> Model:
    """A fitted RBF `OneClassSVM`, two-class `SVC` or `NuSVC`, or `OnlineTwinSVC`, as a model.

    The estimator may follow a `StandardScaler` or `MinMaxScaler` in a `Pipeline`, and is not
    changed. The words are the narrowest that agree with it on the sample `X` and are expected to
    differ on no more than the share `risk` of new rows. `model.report` says what was reached.
    Raises `GausswireError` for anything that cannot be converted, or not faithfully.
    """
    parts = take_apart(estimator)
    features = Features(parts.member.support_vectors.shape[1], parts.names)
    rows = check_features(in_column_order(X, features), features.size)
    if not len(rows) or not np.isfinite(rows).all():
        raise GausswireError("X must have at least one row and no infinities; give typical samples")
    if not 0 < risk <= 1:
        raise GausswireError(f"risk must be above 0 and at most 1, not {risk!r}")
    from_colours = rows.shape[1] == 3 and bool((rows == np.clip(np.rint(rows), 0, 255)).all())
    from_colours &= bool(rows.max() > 1)  # otherwise they are flags, or colours from 0 to 1
    if len(rows) > MAX_ROWS:
        rows = rows[np.random.default_rng(0).choice(len(rows), MAX_ROWS, replace=False)]
    models = [in_format(parts, number, from_colours) for number in number_formats(parts)]
    if not models:
        raise GausswireError(
            "the support vectors are spread over too many kernel widths for 24-bit features; "
            "scale the features or lower gamma"
        )
    accepted = parts.predict(rows) == np.array(parts.labels)[1]
    margins = models[0].decision_function(rows)[:, 0]
    trials: list[Trial] = []
    for model in models:
        trials.append(trial := try_format(model, rows, margins, accepted))
        if trial.risk <= risk and not trial.differing:
            break
    best = min(trials, key=lambda trial: (trial.differing, trial.risk))
    check_agreement(best, margins, risk)
    colours = verify(best.model).differing if from_colours else None
    number = best.model.number
    report = Report(
        number.feature_bits, number.value_bits, len(rows), best.differing, best.risk, colours
    )
    return replace(best.model, origin=Converted(report=report))
