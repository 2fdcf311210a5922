"""How well found classes match true ones."""

import numpy as np

from gausswire_hdl.spec.classes import NO_CLASS
from gausswire_hdl.spec.number import Integers

from ..arrays import UNLABELLED, ClassMap


def confusion(truth: ClassMap, found: ClassMap, classes: int) -> Integers:
    """The labelled pixels, by true class and then by found class. No class is the first of each."""
    side, is_labelled = classes + 1, truth != UNLABELLED
    true_places = truth[is_labelled].astype(np.int16) - NO_CLASS
    pairs = true_places * side + found[is_labelled] - NO_CLASS
    return np.bincount(pairs, minlength=side * side).reshape(side, side)


def class_scores(table: Integers, place: int) -> dict[str, float]:
    """A score of nothing is 0."""
    row = place - NO_CLASS
    hits, true, found = table[row, row], table[row].sum(), table[:, row].sum()
    divisors = {"precision": found, "recall": true, "IoU": true + found - hits}
    return {name: float(hits / max(divisor, 1)) for name, divisor in divisors.items()}


def accuracy(table: Integers) -> float:
    return float(np.trace(table) / max(table.sum(), 1))
