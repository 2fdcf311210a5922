"""One class's member: a twin SVM on weighted colours, snapped to the hardware's numbers."""

import math

import numpy as np

from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.number import STANDARD, NumberFormat

from ..exact.member import Member, gamma_of
from ..exact.quantise import Snapped, snap
from .evidence import Cloud
from .twin.batch import Entries, Objective, Twin, choose_basis, move_basis, solve
from .weighing import TOTAL_WEIGHT, Sides, unmarked_colours

MAX_VECTORS = CoreConfig.terms
SHIFTS = (11, 9, 7)
"""Kernels 38, 19 and 10 levels wide. A wide one carries best to colours that were not marked."""
MIN_GAIN, MIN_MENDED = 0.25, 0.0005
"""A narrower kernel must mend this share of the errors when marks are few, and of all the marks."""
C_OWN, C_OTHER, RIDGE = 3.0, 10.0, 0.1
MAX_CANDIDATES = 400
"""On each side, for the basis."""
MAX_DIFFERING = 50
REGULARISATIONS = ((1, 0), (2, 0.06), (4, 0.1), (16, 0.15), (64, 0.2))
"""Times the usual ridge, and the least |ρ|, to try until few enough colours differ. Rounding error
grows with the coefficients, and a ρ near zero puts the boundary in the flat far field."""


def entries_of(sides: Sides) -> list[Entries]:
    rejected = map(np.concatenate, zip(sides.rejected, unmarked_colours(), strict=True))
    return [Cloud(*rejected), sides.accepted]


def candidates_in(cloud: Cloud, shift: int) -> np.ndarray:
    """The mean colours of cells about as wide as the kernel."""
    bits = shift // 2
    while len((merged := Cloud.joined(cloud, bits=bits)).weights) > MAX_CANDIDATES:
        bits += 1
    return np.rint(merged.colours)


def share_wrong(twin: Twin, sides: Sides) -> float:
    wrong = 0.0
    for sign, (colours, weights) in ((-1, sides.rejected), (1, sides.accepted)):
        wrong += weights[
            sign * twin.objective.features(colours, twin.basis) @ twin.expansion < 0
        ].sum()
    return wrong / TOTAL_WEIGHT


def fit_twin(sides: Sides) -> Twin:
    def with_kernel(shift: int) -> Twin:
        objective = Objective(gamma_of(shift), C_OWN, C_OTHER, RIDGE)
        candidates = [candidates_in(side, shift) for side in (sides.rejected, sides.accepted)]
        basis = choose_basis(
            entries, np.unique(np.vstack(candidates), axis=0), MAX_VECTORS, objective
        )
        moved = move_basis(entries, basis, objective, bounds=(0, 255))
        return solve(entries, np.unique(np.rint(moved), axis=0), objective)

    entries = entries_of(sides)
    best = with_kernel(SHIFTS[0])
    for shift in SHIFTS[1:]:
        wanted = share_wrong(best, sides) * (1 - MIN_GAIN * (1 - sides.plenty)) - MIN_MENDED
        if wanted <= 0 or share_wrong(narrower := with_kernel(shift), sides) > wanted:
            break
        best = narrower
    return best


def as_member(twin: Twin, least_rho: float = 0) -> Member:
    bias, *alpha = twin.expansion
    rho = math.copysign(max(abs(bias), least_rho), -bias)
    return Member(twin.basis, np.array(alpha), twin.objective.gamma, rho)


def fit_member(sides: Sides, number: NumberFormat) -> Snapped:
    twin, attempts = fit_twin(sides), []
    for stiffness, least_rho in REGULARISATIONS:
        objective = twin.objective._replace(ridge=RIDGE * stiffness)
        member = as_member(solve(entries_of(sides), twin.basis, objective), least_rho)
        tolerated = MAX_DIFFERING if number == STANDARD else 0
        attempts.append(snap(member, number, tolerated))
        if attempts[-1].differing <= tolerated:
            break
    return min(attempts, key=lambda snapped: snapped.differing)
