"""The integer model against the float model, on every colour and with no short cuts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from .cube import COLOURS, unpack
from .kernels import integer_sums
from .model import Floats, Member, Model
from .parallel import ordered_map

PLANE = 1 << 16
EXAMPLES = 10


@dataclass(frozen=True)
class Verdict:
    checked: int
    differing: int
    """Colours on which any member's decision differs."""
    accepted: int
    """Colours that some member of the float model accepts."""
    examples: list[list[int]]


def channel_factors(model: Model, member: Member) -> np.ndarray:
    """exp(−γ(level − s)²), as channel × support vector × level."""
    levels = model.scaled(np.arange(256).repeat(3).reshape(256, 3)).T
    exponents = member.gamma * np.square(levels[:, None] - member.support_vectors.T[:, :, None])
    return np.exp(-np.minimum(exponents, 200))  # beyond this, products are slow subnormals


def verify(model: Model, progress: Callable[[int], object] = lambda colours: None) -> Verdict:
    factors = [channel_factors(model, member) for member in model.members]

    def check_plane(red: int) -> tuple[np.ndarray, int]:
        colours = unpack(np.arange(red * PLANE, (red + 1) * PLANE))
        samples = model.encode(colours).astype(np.int32)
        differs, accepted = np.zeros(PLANE, bool), np.zeros(PLANE, bool)
        for member, fixed, (reds, greens, blues) in zip(
            model.members, model.constants.members, factors, strict=True
        ):
            by_float = ((greens.T * (member.alpha * reds[:, red])) @ blues).ravel() > member.rho
            differs |= by_float != (integer_sums(fixed, samples, model.number) > fixed.threshold)
            accepted |= by_float
        return colours[differs], int(accepted.sum())

    differing = accepted = 0
    examples: list[list[int]] = []
    with threadpool_limits(1):
        for colours, count in ordered_map(check_plane, range(256)):
            differing += len(colours)
            accepted += count
            examples += colours[: EXAMPLES - len(examples)].tolist()
            progress(PLANE)
    return Verdict(COLOURS, differing, accepted, examples)


def verify_rows(model: Model, blocks: Iterable[Floats]) -> Verdict:
    """The same comparison on given samples, for a model whose inputs are too many to try."""
    checked = differing = accepted = 0
    examples: list[list[int]] = []
    for rows in blocks:
        by_float = model.decision_function(rows) > 0
        samples, differs = model.encode(rows), np.zeros(len(rows), bool)
        for fixed, decisions in zip(model.constants.members, by_float.T, strict=True):
            differs |= decisions != (integer_sums(fixed, samples, model.number) > fixed.threshold)
        checked += len(rows)
        differing += int(differs.sum())
        accepted += int(by_float.any(axis=1).sum())
        examples += rows[differs][: EXAMPLES - len(examples)].tolist()
    return Verdict(checked, differing, accepted, examples)
