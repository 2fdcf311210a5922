import numpy as np
import pytest

from gausswire import GausswireError
from gausswire.exact import probes
from gausswire_boards.boards.icebreaker import BOARD
from gausswire_hdl.ensemble import Ensemble
from gausswire_hdl.folded import FoldedEnsemble
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants, FixedMember
from gausswire_hdl.spec.number import STANDARD, NumberFormat
from gausswire_hdl.spec.records import records
from gausswire_hdl.spec.rows import pack
from gausswire_hdl.unrolled import UnrolledEnsemble
from gausswire_hdl.video import latency_cycles
from streams import pump
from support import CORNERS, boundary_colours, photo_model, random_constants, signed_model


def check_sums(config, constants, samples, *, built_in=True, stall=True):
    if config.unrolled:
        dut = UnrolledEnsemble(config, with_sums=True)
    else:
        kind = FoldedEnsemble if config.folded else Ensemble
        dut = kind(config, constants if built_in else None, with_sums=True)

    async def load(ctx):
        # The first model fills the core, so that anything left of it would show.
        full = random_constants(config.number, [config.terms] * config.members, seed=9)
        for record in (*records(full, config), *records(constants, config)):
            ctx.set(dut.load.payload.as_value(), record)
            ctx.set(dut.load.valid, 1)
            await ctx.tick()
            ctx.set(dut.load.valid, 0)
            if config.unrolled:
                await ctx.tick().repeat(dut.record_cycles - 1)

    words = [pack(sample, [config.number.feature_bits] * len(sample)) for sample in samples]
    results, cycles = pump(dut, words, len(words), stall=stall, before=None if built_in else load)
    expected = zip(constants.sums(samples).tolist(), constants.masks(samples), strict=True)
    for result, cycle, (sums, mask) in zip(results, cycles, expected, strict=True):
        assert (list(result.sums)[: len(sums)], result.mask) == (sums, mask), f"cycle {cycle}"
    return cycles


@pytest.mark.parametrize("make_model", [photo_model, signed_model])
def test_sums_at_the_boundaries_and_the_extremes(make_model):
    model = make_model()
    vectors = [member.vectors[0] for member in model.constants.members]
    samples = np.concatenate([boundary_colours(model, 96), CORNERS, vectors])
    check_sums(CoreConfig(cycles_per_term=2), model.constants, samples)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sum_does_not_overflow(sign):
    reach = 32 * (STANDARD.one + 1)
    members = tuple(
        FixedMember(np.full((32, 3), 255), np.zeros(32, int), np.full(32, sign), 12, threshold)
        for threshold in (-reach - 1, reach)
    )
    check_sums(CoreConfig(comparators=2), Constants(STANDARD, members), CORNERS)


@pytest.mark.parametrize(
    ("config", "sizes"),
    [
        (CoreConfig(comparators=3), [32] * 8),
        (CoreConfig(cycles_per_term=2), [3, 32, 1, 7]),
        (CoreConfig(comparators=2, lanes=3, cycles_per_term=3), [2, 5, 1]),
        (CoreConfig(comparators=1, lanes=8), [1]),
        (CoreConfig(NumberFormat(13, 18, 28, 28, 20), 1, 4, cycles_per_term=13), [4]),
        (CoreConfig(NumberFormat(13, 12, 18, 18, 20), 2, 4, cycles_per_term=4), [4, 2]),
        (CoreConfig(comparators=1), [1, 1, 2, 1]),
        (CoreConfig(NumberFormat(value_bits=26), 3, 5, 2), [5, 1, 4]),
        (CoreConfig(NumberFormat(6, 14, 26, 26, 24), 1, 11, lanes=2, cycles_per_term=2), [11]),
        (CoreConfig(NumberFormat(3, 23, 43, 43, 26), 1, 6, lanes=2), [6]),
        (CoreConfig(NumberFormat(2, 17, 30, 30, 20), 1, 3, 1), [3]),
        (CoreConfig(NumberFormat(1, 20, 36, 36, 28), 1, 1, lanes=4), [1]),
    ],
)
def test_loaded_models_of_any_shape(config, sizes):
    constants = random_constants(config.number, sizes)
    random = np.random.default_rng(1)
    vectors = np.concatenate([member.vectors[:3] for member in constants.members])
    top = (1 << config.number.feature_bits) - 1
    nearby = random.choice(vectors, 50) + random.normal(0, top / 12, (50, vectors.shape[1]))
    samples = np.concatenate([vectors, np.clip(nearby, 0, top).astype(int)])
    check_sums(config, constants, samples, built_in=False)


@pytest.mark.parametrize(
    ("config", "sizes"),
    [
        (CoreConfig(cycles_per_term=2), [20] * 8),
        (CoreConfig(cycles_per_term=2), [8] * 8),
        (CoreConfig(cycles_per_term=2), [1]),
        (CoreConfig(cycles_per_term=3, members=2), [5, 1]),
        (CoreConfig(comparators=1, lanes=8), [20] * 8),
        (CoreConfig(comparators=2), [2, 9, 4]),
        (CoreConfig(members=1, lanes=24), [3]),
        (CoreConfig(NumberFormat(32, 24, 41, 41, 28), 1, 9), [9]),
    ],
)
def test_the_promised_rate_and_latency_are_kept(config, sizes):
    lanes, constants = config.lanes, random_constants(config.number, sizes)
    samples = np.random.default_rng(0).integers(0, 256, (7 * lanes, config.number.features))
    cycles = check_sums(config, constants, samples, stall=False)
    assert (cycles[6 * lanes] - cycles[2 * lanes]) / (4 * lanes) <= config.cycles_per_sample(sizes)
    assert cycles[0] == latency_cycles(config, sizes)


def test_the_standard_core_has_a_comparator_for_each_member_and_meets_its_rates():
    assert (BOARD.core.comparators, BOARD.core.rounds, BOARD.core.terms) == (8, 1, 32)
    assert BOARD.core.rate([20] * 8) >= 1.1e6
    assert BOARD.core.rate([8] * 8) >= 2.5e6


@pytest.mark.parametrize(
    "settings",
    [
        {"comparators": 9},
        {"clock_hz": -1},
        {"terms": 2.5},
        {"cycles_per_term": 4},
        {"folded": True, "camera": True},
        {"unrolled": True, "comparators": 1},
        {"number": "rgb"},
    ],
)
def test_nonsense_is_not_a_core(settings):
    with pytest.raises(GausswireError):
        CoreConfig(**settings)


@pytest.mark.parametrize(
    ("number", "sizes"),
    [
        (STANDARD, [5, 1, 2, 7, 3]),
        (NumberFormat(value_bits=24), [4]),
        (NumberFormat(2, 10, 16, 16), [6]),
    ],
)
@pytest.mark.parametrize("stall", [True, False])
def test_the_folded_core_gives_the_same_sums_at_a_sample_a_cycle(number, sizes, stall):
    constants = random_constants(number, sizes, seed=5)
    config = CoreConfig(number, len(sizes), max(sizes), folded=True)
    cycles = check_sums(config, constants, probes.testing_samples(constants, 300), stall=stall)
    assert stall or cycles[-1] - cycles[0] == 299
    assert stall or cycles[0] == latency_cycles(config, sizes)


@pytest.mark.parametrize(
    ("config", "sizes"),
    [
        (CoreConfig(members=3, terms=7, unrolled=True), [7, 2]),
        (CoreConfig(NumberFormat(2, 10, 16, 16), 2, 1, unrolled=True), [1, 1]),
    ],
)
@pytest.mark.parametrize("stall", [True, False])
def test_the_unrolled_core_takes_a_second_model_and_a_sample_a_cycle(config, sizes, stall):
    constants = random_constants(config.number, sizes, seed=5)
    samples = probes.testing_samples(constants, 300)
    cycles = check_sums(config, constants, samples, built_in=False, stall=stall)
    assert stall or cycles[-1] - cycles[0] == 299
    assert stall or cycles[0] == latency_cycles(config, sizes)
