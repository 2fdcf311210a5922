"""What every device does: load a model, count samples and label samples."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gausswire_hdl.spec.constants import Masks
from gausswire_hdl.spec.errors import GausswireError

from ..model import Model, as_model
from ..transform import Samples


@dataclass(frozen=True)
class Counts:
    pixels: int
    accepted: list[int]
    """One count for each member. Several members may accept the same pixel."""
    rejected: int

    @classmethod
    def from_masks(cls, masks: Masks, members: int) -> "Counts":
        accepted = [int(np.count_nonzero(masks & (1 << member))) for member in range(members)]
        return cls(masks.size, accepted, masks.size - int(np.count_nonzero(masks)))


class Device(ABC):
    """Gives the integer model's answer. Safe to share among threads once a model is loaded.

    >>> with gausswire.open_device("sim") as device:
    ...     device.load(gausswire.load("model.json"))
    ...     counts = device.count(pixels)

    Every method raises `GausswireError` when it cannot give the right answer.
    """

    def __init__(self) -> None:
        self._model: Model | None = None
        self.progress: Callable[[int], object] = lambda samples: None
        """Told of samples as a slow device finishes them."""

    @property
    def model(self) -> Model:
        if self._model is None:
            raise GausswireError("the device has no model; call its load(model) first")
        return self._model

    def load(self, model: Any) -> None:
        """Take a `Model`, or a fitted estimator that has one."""
        model = as_model(model)
        if model is not self._model:
            self._model = None
            self._load(model)
            self._model = model

    def count(self, samples: ArrayLike) -> Counts:
        """How many samples each member accepts, and how many none does."""
        return self._count(self.model.encode(samples))

    def label(self, samples: ArrayLike) -> Masks:
        """A mask for each sample, with bit i set if member i accepts it."""
        return self._label(self.model.encode(samples)).reshape(np.shape(samples)[:-1])

    @contextmanager
    def borrowed(self) -> Iterator["Device"]:
        """A device to load other models into. Afterwards this one has its own model again."""
        model = self._model
        try:
            yield self
        finally:
            if model:
                self.load(model)

    def close(self) -> None:
        self._model = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def _load(self, model: Model) -> None: ...

    @abstractmethod
    def _label(self, samples: Samples) -> Masks: ...

    def _count(self, samples: Samples) -> Counts:
        return Counts.from_masks(self._label(samples), len(self.model.members))
