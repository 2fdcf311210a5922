"""scikit-learn's own checks, with their random data turned into colours."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.utils import estimator_checks

from gausswire import ColorEnsemble, GausswireError

COLOURS = np.random.default_rng(0).integers(0, 256, (50, 3))


def as_colours(X):
    X = np.asarray(X)
    return np.rint(255 * (X - X.min()) / np.ptp(X)).astype(X.dtype)[:, np.arange(3) % X.shape[1]]


def colour_blobs(*arguments, **options):
    X, y = make_blobs(*arguments, **options)
    return as_colours(X), y


@estimator_checks.parametrize_with_checks([ColorEnsemble(members=2)])
def test_check(estimator, check, monkeypatch):
    def enforce(_, X, X_test=None, **options):
        return as_colours(X) if X_test is None else (as_colours(X), as_colours(X_test))

    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_X", enforce)
    monkeypatch.setattr(estimator_checks, "make_blobs", colour_blobs)
    check(estimator)


@pytest.mark.parametrize("method", ["predict", "decision_function", "score_samples"])
@pytest.mark.parametrize(
    "X", [[[0.5, 3, 3]], [[256, 0, 0]], [[-1, 0, 0]], [[np.inf] * 3], [1, 2, 3]]
)
def test_every_method_refuses_what_is_not_colours(method, X):
    with pytest.raises(GausswireError):
        getattr(ColorEnsemble(members=1).fit(COLOURS), method)(X)
