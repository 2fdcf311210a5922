"""Reading the numbers out of a user's scikit-learn estimator, without changing it."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, NuSVC, OneClassSVM
from sklearn.utils.validation import check_is_fitted

from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import LIMITS

from ..arrays import Floats
from ..exact.member import Member
from ..model.encoding import UNBOUNDED
from ..model.file import MAX_SUPPORT_VECTORS
from .twin.estimator import OnlineTwinSVC

Scaler = tuple[Floats, Floats, Floats, Floats]
"""Scale, offset, low and high, as in `ScaledEncoding`."""

ONE_AGAINST_THE_REST = (
    "fit OneVsRestClassifier(pipeline), with any scaler inside that pipeline, and convert each of "
    "its estimators_"
)


class Parts(NamedTuple):
    member: Member
    scaler: Scaler
    labels: tuple[Any, Any]
    names: tuple[str, ...] | None
    predict: Callable[[Floats], NDArray]


def require_fitted(step: Any) -> None:
    try:
        check_is_fitted(step)
    except NotFittedError as error:
        raise GausswireError(f"the {type(step).__name__} is not fitted; call fit first") from error


def dense(matrix: Any) -> Floats:
    return np.array(matrix.toarray() if hasattr(matrix, "toarray") else matrix, np.float64)


def check_scaler(step: Any) -> None:
    if type(step) not in (StandardScaler, MinMaxScaler):
        raise GausswireError(
            f"a {type(step).__name__} cannot be converted, only StandardScaler and MinMaxScaler; "
            "apply it yourself, and convert the rest of the pipeline"
        )
    require_fitted(step)


def followed_by(scaler: Scaler, step: Any) -> Scaler:
    least, most = -UNBOUNDED, UNBOUNDED
    if type(step) is StandardScaler:
        gain: Any = 1 / dense(step.scale_) if step.with_std else 1.0
        shift: Any = -dense(step.mean_) * gain if step.with_mean else 0.0
    else:
        gain, shift = dense(step.scale_), dense(step.min_)
        least, most = step.feature_range if step.clip else (least, most)
    scale, offset, low, high = scaler
    low, high = (np.clip(end * gain + shift, least, most) for end in (low, high))
    return scale * gain, offset * gain + shift, low, high


def member_of(svm: Any) -> tuple[Member, tuple[Any, Any]]:
    if isinstance(svm, OneVsRestClassifier | OneVsOneClassifier):
        raise GausswireError(f"a {type(svm).__name__} holds several models; {ONE_AGAINST_THE_REST}")
    if not isinstance(svm, OneClassSVM | SVC | NuSVC | OnlineTwinSVC):
        raise GausswireError(
            f"a {type(svm).__name__} cannot be converted; "
            "give a OneClassSVM, SVC, NuSVC or OnlineTwinSVC"
        )
    fitted: Any = svm
    if (kernel := getattr(svm, "kernel", "rbf")) != "rbf":
        raise GausswireError(f"the kernel is {kernel!r}; fit it again with kernel='rbf'")
    require_fitted(svm)
    labels = (-1, 1) if isinstance(svm, OneClassSVM) else tuple(fitted.classes_.tolist())
    if len(labels) != 2:
        raise GausswireError(
            f"the model has {len(labels)} classes and two is the limit; " + ONE_AGAINST_THE_REST
        )
    vectors, alpha = dense(fitted.support_vectors_), dense(fitted.dual_coef_)[0]
    if len(vectors) > MAX_SUPPORT_VECTORS:
        raise GausswireError(
            f"the model has {len(vectors):,} support vectors and the limit is "
            f"{MAX_SUPPORT_VECTORS:,}; fit it with a smaller nu, a larger C or fewer samples"
        )
    if vectors.shape[1] > (most := LIMITS["features"][1]):
        raise GausswireError(
            f"the model has {vectors.shape[1]} features and the limit is {most}; select fewer"
        )
    gamma = float(fitted.gamma_ if isinstance(svm, OnlineTwinSVC) else fitted._gamma)
    if not gamma > 0 or not alpha.any():
        raise GausswireError("the model gives one answer everywhere; fit it with a gamma above 0")
    rho = -float(fitted.intercept_[0])
    if isinstance(svm, SVC | NuSVC):  # these give a tie to the second class, so > must act as ≥
        rho = float(np.nextafter(rho, -np.inf)) if rho else -1e-200
    return Member(vectors, alpha, gamma, rho), labels


def take_apart(estimator: Any) -> Parts:
    def flatten(step: Any) -> list[Any]:
        step = getattr(step, "best_estimator_", step)
        if isinstance(step, Pipeline):
            return [part for _, inner in step.steps for part in flatten(inner)]
        return [] if step is None or isinstance(step, str) else [step]

    *scalers, svm = steps = flatten(estimator) or [estimator]
    for step in scalers:
        check_scaler(step)
    member, labels = member_of(svm)
    ones = np.ones(member.support_vectors.shape[1])
    scaler = ones, 0 * ones, -UNBOUNDED * ones, UNBOUNDED * ones
    for step in scalers:
        scaler = followed_by(scaler, step)

    def predict(rows: Floats) -> NDArray:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            return estimator.predict(rows.copy())  # a scaler with copy=False overwrites its input

    return Parts(
        member, scaler, labels, tuple(getattr(steps[0], "feature_names_in_", ())) or None, predict
    )
