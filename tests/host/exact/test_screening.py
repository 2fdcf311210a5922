from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

from gausswire.exact import screening
from gausswire.exact.kernels import integer_sums
from gausswire.exact.probes import straddling_pairs
from gausswire_hdl.spec.constants import Constants, FixedMember
from gausswire_hdl.spec.number import NumberFormat


def test_the_polynomial_is_within_its_bound_on_every_fraction():
    @njit
    def powers(exponents):
        return np.array([screening.two_to_the_minus(t) for t in exponents])

    # Finer fractions, which only an exponent below 1/2 has, move the result by less than the slack.
    fractions = np.arange(1 << 24, dtype=np.float32) / (1 << 24)
    for exponents in (fractions, fractions[::999] * 100):
        error = np.abs(powers(exponents) - np.exp2(-exponents.astype(float))).max()
        assert error < screening.POLYNOMIAL_ERROR - 10 * screening.ROUNDING


@settings(max_examples=40)
@given(
    st.integers(1, 32),
    st.integers(10, 24),
    st.integers(20, 28),
    st.integers(1, 300),
    st.integers(0, 99),
)
def test_near_the_threshold_it_is_the_integer_model(features, bits, value_bits, terms, seed):
    random, shift = np.random.default_rng(seed), 2 * bits - 4
    number = NumberFormat(features, bits, shift, shift, value_bits)
    spread = (1 << bits) / 4 / np.sqrt(features)
    points = np.clip(
        random.normal(1 << bits - 1, spread, (terms + 60, features)), 0, (1 << bits) - 1
    )
    vectors, pool = np.split(points.astype(np.int64), [terms])
    signs = random.choice([-1, 1], terms, p=[share := seed % 2 / 2, 1 - share])
    member = FixedMember(vectors, random.integers(0, 2 << shift, terms), signs, shift, 0)
    member = replace(member, threshold=int(np.sort(member.sums(pool, number))[30]))
    samples = np.concatenate([straddling_pairs(member, number, pool, 20), pool]).astype(np.int32)

    screen, constants = screening.screen_of(member, number), Constants(number, (member,))
    misses = screen.estimates(samples) - integer_sums(member, samples, number)
    assert np.abs(misses).max() <= screen.error
    assert np.array_equal(screening.screened_masks(constants, samples), constants.masks(samples))
