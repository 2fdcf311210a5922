"""One class's member: a twin SVM on weighted colours, snapped to the hardware's numbers."""

import math

import numpy as np

from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.number import STANDARD, NumberFormat

from ..exact.member import Member, gamma_of
from ..exact.quantise import Snapped, snap
from .evidence import CELL_BITS, Cloud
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
DRAFT_COLOURS, DRAFT_CANDIDATES = 500, 80
MAX_DIFFERING = 50
REGULARISATIONS = ((1, 0), (2, 0.06), (4, 0.1), (16, 0.15), (64, 0.2))
"""Times the usual ridge, and the least |ρ|, to try until few enough colours differ. Rounding error
grows with the coefficients, and a ρ near zero puts the boundary in the flat far field."""


def entries_of(sides: Sides) -> list[Entries]:
    rejected = map(np.concatenate, zip(sides.rejected, unmarked_colours(), strict=True))
    return [Cloud(*rejected), sides.accepted]


def coarsened(cloud: Cloud, bits: int, most: int) -> Cloud:
    """In cells at least this many bits wide, and wide enough to be so few."""
    while len((merged := Cloud.joined(cloud, bits=bits)).weights) > most:
        bits += 1
    return merged


def candidates_in(sides: Sides, shift: int, most: int) -> np.ndarray:
    """The mean colours of cells about as wide as the kernel."""
    clouds = (coarsened(side, shift // 2, most) for side in (sides.rejected, sides.accepted))
    return np.unique(np.rint(np.vstack([cloud.colours for cloud in clouds])), axis=0)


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
        candidates = candidates_in(sides, shift, MAX_CANDIDATES)
        basis = choose_basis(entries, candidates, MAX_VECTORS, objective)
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


def draft_member(sides: Sides, shift: int) -> Member:
    """Many times quicker than `fit_member`: with fewer colours and one kernel, and not snapped."""
    rejected, accepted = (coarsened(side, CELL_BITS + 1, DRAFT_COLOURS) for side in sides[:2])
    sides = Sides(rejected, accepted, sides.plenty)
    entries, objective = entries_of(sides), Objective(gamma_of(shift), C_OWN, C_OTHER, RIDGE)
    basis = choose_basis(
        entries, candidates_in(sides, shift, DRAFT_CANDIDATES), MAX_VECTORS, objective
    )
    return as_member(solve(entries, basis, objective))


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
