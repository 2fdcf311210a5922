"""The colour ensemble as a scikit-learn estimator."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted

from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import STANDARD

from .devices.cpu import CpuEngine
from .devices.device import Counts
from .model import Floats, Model
from .training import Settings, train


class ColorEnsemble(OutlierMixin, BaseEstimator):
    """One-class SVMs that together accept the colours of a reference.

    `X` is whole numbers from 0 to 255 with R, G, B in the last axis: N × 3 pixels, or an image.

    Parameters
    ----------
    members : int
        The most SVMs to fit. A board takes eight in one pass.
    nu, gamma : float or None
        Chosen for each member on held-out pixels when None. `gamma` is for colours in 0–255
        units, and is rounded to the nearest ln 2 / 2ᴷ.

    Attributes
    ----------
    model_ : Model
        What a device loads and `save` writes.
    signature_ : ndarray
        The share of the reference that each member accepts.
    """

    model_: Model

    def __init__(
        self, members: int = 8, nu: float | None = None, gamma: float | None = None
    ) -> None:
        self.members = members
        self.nu = nu
        self.gamma = gamma

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """A list of images is pooled, with the same weight for each."""
        pooled = isinstance(X, list | tuple) and len(X) > 0 and np.ndim(X[0]) == 3
        references = [Model(()).encode(image) for image in (X if pooled else [X])]  # pyright: ignore
        if not all(map(len, references)):
            raise GausswireError("X has no pixels; give at least one")
        settings = Settings(self.members, self.nu, self.gamma)
        self.model_ = train(references.__getitem__, len(references), settings)
        self.signature_ = self.model_.signature
        self.n_features_in_ = STANDARD.features
        return self

    def _engine(self) -> CpuEngine:
        check_is_fitted(self)
        engine = CpuEngine()
        engine.load(self.model_)
        return engine

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """+1 where some member accepts the pixel and −1 elsewhere, in the shape of `X`'s pixels."""
        return np.where(self._engine().label(X) != 0, 1, -1)

    def count(self, X: ArrayLike) -> Counts:
        return self._engine().count(X)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The float model's greatest margin over the members; positive where `predict` is."""
        check_is_fitted(self)
        return self.model_.decision_function(X).max(axis=1).reshape(np.shape(X)[:-1])

    def save(self, path: str | os.PathLike[str]) -> None:
        check_is_fitted(self)
        self.model_.save(path)
