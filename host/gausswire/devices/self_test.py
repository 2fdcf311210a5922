"""A known-answer test of a board, against the integer model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gausswire_hdl.spec import protocol
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants
from gausswire_hdl.spec.errors import GausswireError

from ..arrays import Samples
from ..exact.member import Member, gamma_of
from ..exact.probes import testing_samples
from .device import Counts, Device

HARD_SAMPLES = 1000
TEST_SECONDS = 0.15


@dataclass(frozen=True)
class BareModel:
    """Constants alone, which take the samples that they describe."""

    constants: Constants

    def encode(self, samples: Any) -> Samples:
        return np.asarray(samples)


def known_answer_constants(config: CoreConfig) -> Constants:
    """Fills the core with terms of both signs, so that every memory word matters."""
    random, number = np.random.default_rng(0), config.number
    shifts = range(number.max_shift, number.min_shift - 1, -1)
    members = (
        Member(
            np.floor(random.uniform(0, 1 << number.feature_bits, (config.terms, number.features))),
            random.uniform(0.5, 1, config.terms) * (-1) ** np.arange(config.terms),
            gamma_of(shifts[index % len(shifts)]),
            rho=0.2,
        )
        for index in range(config.members)
    )
    return Constants(number, tuple(member.fixed(number) for member in members))


def self_test(board: Device, constants: Constants) -> tuple[int, float]:
    """Returns how many samples were checked, and how many the link carried a second."""
    hard = testing_samples(constants, HARD_SAMPLES)
    expected = constants.masks(hard)
    line_bytes = TEST_SECONDS * board.link_status().baud / protocol.BITS_PER_BYTE
    repeats = max(1, round(line_bytes / protocol.sample_bytes(constants.number) / len(hard)))
    board.skips_repeats = False
    board.load(BareModel(constants))
    start = board.link_status().seconds
    masks = board.label(np.tile(hard, (repeats, 1)))
    seconds = board.link_status().seconds - start
    wrong = np.count_nonzero(masks != np.tile(expected, repeats))
    if wrong or board.count(hard) != Counts.from_masks(expected, len(constants.members)):
        raise GausswireError(
            f"it gave wrong answers ({wrong:,} of {len(masks):,} masks), so do not trust it; check "
            "its power supply, build and flash it again, and report this if it persists"
        )
    return len(masks), len(masks) / seconds
