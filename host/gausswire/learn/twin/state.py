"""Everything that the learner knows, as arrays that compiled code changes in place."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats

BASIS, ENTRIES, STEPS = range(3)
"""Places in `State.sizes`. STEPS counts samples since the sums were last made afresh."""


class Rules(NamedTuple):
    gamma: float
    c_own: float
    c_other: float
    ridge: float
    independence: float
    quota: int
    """The most basis vectors for each class."""
    max_entries: int
    max_weight: float


class State(NamedTuple):
    """Plane s is θₛ·u(x) with u = (1, k(x, z₁), …), and should be 0 on class s and 1 on the other.

    Working on the kernel values themselves, not on whitened ones, makes a change of basis just a
    row and a column of each Hessian.
    """

    sizes: NDArray[np.int64]
    basis: Floats
    basis_class: NDArray[np.int64]
    planes: Floats
    points: Floats
    classes: NDArray[np.int64]
    weights: Floats
    active: NDArray[np.bool_]
    """Whether an entry is short of the other class's margin."""
    # The rest can be derived from the above.
    features: Floats
    gram: Floats
    hessians: Floats
    targets: Floats
    partner: NDArray[np.int64]
    """Each entry's cheapest merge, and its cost."""
    cost: Floats


def empty_state(dimensions: int, basis: int, entries: int) -> State:
    width = basis + 1
    return State(
        np.zeros(3, np.int64),
        np.zeros((basis, dimensions)),
        np.zeros(basis, np.int64),
        np.zeros((2, width)),
        np.zeros((entries, dimensions)),
        np.zeros(entries, np.int64),
        np.zeros(entries),
        np.zeros(entries, np.bool_),
        np.zeros((entries, width)),
        np.zeros((basis, basis)),
        np.zeros((2, width, width)),
        np.zeros((2, width)),
        np.zeros(entries, np.int64),
        np.zeros(entries),
    )


def with_room(state: State, rules: Rules) -> State:
    """With a spare place in the basis and the store. Room doubles, up to what the rules allow."""
    basis, entries = len(state.basis), len(state.points)
    if state.sizes[BASIS] == basis:
        basis = max(basis + 1, min(2 * basis, 2 * rules.quota + 1))
    if state.sizes[ENTRIES] == entries:
        entries = max(entries + 1, min(2 * entries, rules.max_entries + 1))
    if (basis, entries) == (len(state.basis), len(state.points)):
        return state
    larger = empty_state(state.basis.shape[1], basis, entries)
    for old, new in zip(state, larger, strict=True):
        new[tuple(map(slice, old.shape))] = old
    return larger
