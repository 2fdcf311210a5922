"""Deciding most samples in float32, and leaving only those near a threshold to the integer model.

With w = ±2^(−β / 2ᴷ) and t = ‖x − s‖² / 2ᴷ, a member's integer sum is `one` × Σ w·2⁻ᵗ to within
`term_error` a term. Let u = 2⁻²⁴. In float32, a term is wrong by at most |w| times the sum of:

- (features + 2)·u from t. Features have at most 24 bits, so their differences are exact, and only
  squaring and adding round. A share e of t moves 2⁻ᵗ by e·t·ln 2·2⁻ᵗ, which is below e.
- `POLYNOMIAL_ERROR` from 2⁻ᵗ. Splitting t into octaves and a fraction is exact, and a test tries
  the polynomial on every fraction. Stopping t at `MOST_OCTAVES` costs far less than u.
- (`TERMS_AT_ONCE` + 2)·u from rounding w, multiplying, and adding that many terms in float32.

Those partial sums are added in float64. A fused multiply-add only leaves a rounding out.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gausswire_hdl.spec.config import MAX_MEMBERS
from gausswire_hdl.spec.constants import Constants, FixedMember, Masks
from gausswire_hdl.spec.number import Integers, NumberFormat

from ..jit import kernel
from .kernels import integer_sums

Singles = NDArray[np.float32]

ROUNDING = 2.0**-24
POLYNOMIAL = tuple(map(np.float32, (0.99999804, -0.69304893, 0.2394306, -0.05321312, 0.00683515)))
"""2⁻ᶠ for f from 0 to 1, lowest power first."""
POLYNOMIAL_ERROR = 3e-6
MOST_OCTAVES = np.float32(60)
MANTISSA_BITS = 23
TERMS_AT_ONCE = 32
BLOCK = 256
CACHE_LINE = 64


@njit(inline="always")
def two_to_the_minus(t: np.float32) -> np.float32:
    t = t if t < MOST_OCTAVES else MOST_OCTAVES
    octaves = np.int32(t)
    f = t - np.float32(octaves)
    c0, c1, c2, c3, c4 = POLYNOMIAL
    bits = np.float32((((c4 * f + c3) * f + c2) * f + c1) * f + c0).view(np.int32)
    return np.int32(bits - np.int32(octaves << MANTISSA_BITS)).view(np.float32)


@njit(inline="always")
def _aligned_zeros(size: int) -> Singles:
    """A vector load that crosses a cache line takes twice as long."""
    room = np.zeros(size + CACHE_LINE, np.float32)
    start = (CACHE_LINE - np.int64(room.ctypes.data) % CACHE_LINE) // room.itemsize
    return room[start : start + size]


@kernel(fastmath={"contract"})
def _estimates(
    samples: NDArray, vectors: Singles, weights: Singles, scale: np.float32, each_feature: tuple
) -> NDArray:
    # A tuple's length is part of its type, so the loop over features is unrolled.
    features, sums = len(each_feature), np.zeros(len(samples))
    block, partial = _aligned_zeros(features * BLOCK), _aligned_zeros(BLOCK)
    # Samples go in the innermost loops, a block at a time, so that those loops vectorise.
    for start in range(0, len(samples), BLOCK):
        size = min(BLOCK, len(samples) - start)
        totals, rows = sums[start : start + size], samples[start : start + size]
        for index in range(size):
            for feature in range(features):
                block[feature * BLOCK + index] = rows[index, feature]
        for term in range(len(vectors)):
            vector, weight = vectors[term], weights[term]
            for index in range(size):
                distance = np.float32(0)
                for feature in range(features):
                    offset = block[feature * BLOCK + index] - vector[feature]
                    distance += offset * offset
                partial[index] += weight * two_to_the_minus(distance * scale)
            if (term + 1) % TERMS_AT_ONCE == 0 or term + 1 == len(vectors):
                for index in range(size):
                    totals[index] += partial[index]
                    partial[index] = 0
    return sums


class Screen(NamedTuple):
    vectors: Singles
    weights: Singles
    scale: np.float32
    error: float
    """The most by which an estimate can differ from the integer sum."""

    def estimates(self, samples: NDArray) -> NDArray[np.float64]:
        return _estimates(samples, self.vectors, self.weights, self.scale, (0,) * samples.shape[1])


@lru_cache(maxsize=2 * MAX_MEMBERS)
def screen_of(member: FixedMember, number: NumberFormat) -> Screen:
    weights = number.one * member.signs * np.exp2(-member.biases / 2**member.shift)
    share = (number.features + TERMS_AT_ONCE + 5) * ROUNDING + POLYNOMIAL_ERROR
    error = share * np.abs(weights).sum() + number.term_error * len(member)
    singles = (np.ascontiguousarray(each, np.float32) for each in (member.vectors, weights))
    return Screen(*singles, np.float32(2.0**-member.shift), float(error))  # pyright: ignore


@kernel()
def _differs_from_the_last(rows: NDArray) -> NDArray[np.bool_]:
    differs = np.arange(len(rows)) == 0
    for index in range(1, len(rows)):
        for feature in range(rows.shape[1]):
            differs[index] |= rows[index, feature] != rows[index - 1, feature]
    return differs


def deciding_sums(member: FixedMember, samples: NDArray, number: NumberFormat) -> Integers:
    """Sums that are on the same side of the threshold as the integer model's."""
    screen = screen_of(member, number)
    sums = screen.estimates(samples)
    if len(doubtful := np.flatnonzero(np.abs(sums - member.threshold) <= screen.error)):
        # A table's commonest row is often a support vector, and so lies on the boundary.
        rows = samples.take(doubtful, axis=0)
        is_new = _differs_from_the_last(rows)
        sums[doubtful] = integer_sums(member, rows[is_new], number)[np.cumsum(is_new) - 1]
    return sums  # pyright: ignore[reportReturnType]


def screened_masks(constants: Constants, samples: NDArray) -> Masks:
    """`Constants.masks`, several times quicker than `integer_masks`."""
    return constants.masks(np.ascontiguousarray(samples, np.int32), deciding_sums)
