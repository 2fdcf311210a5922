"""Samples that put an implementation of a model to the test."""

import numpy as np

from gausswire_hdl.spec.constants import Constants, FixedMember
from gausswire_hdl.spec.number import Integers, NumberFormat


def straddling_pairs(
    member: FixedMember, number: NumberFormat, pool: Integers, count: int
) -> Integers:
    """Neighbours on either side of the member's boundary, found by bisection within the pool."""
    accepted = member.accepts(member.sums(pool, number))
    if accepted.all() or not accepted.any():
        return pool[:0]
    shape = count, number.features
    inside, outside = np.resize(pool[accepted], shape), np.resize(pool[~accepted], shape)
    for _ in range(number.feature_bits + 1):
        middle = (inside + outside) // 2
        is_inside = member.accepts(member.sums(middle, number))[:, None]
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return np.concatenate([inside, outside])


def testing_samples(constants: Constants, count: int) -> Integers:
    """Mostly samples next to a boundary; the rest are extremes, support vectors and noise."""
    random, number = np.random.default_rng(0), constants.number
    top = (1 << number.feature_bits) - 1
    noise = random.integers(0, top + 1, (count, number.features))
    found = [top * random.integers(0, 2, (16, number.features))]
    pairs = max(1, 3 * count // (8 * len(constants.members)))
    for member in constants.members:
        ends = member.vectors[random.integers(len(member), size=(2, count))]
        pool = np.concatenate([ends.sum(axis=0) // 2, ends[0], noise])
        found += [straddling_pairs(member, number, random.permutation(pool), pairs), ends[0, :2]]
    return random.permutation(np.concatenate([*found, noise])[:count])
