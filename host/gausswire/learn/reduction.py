"""Approximating a member with fewer support vectors (a reduced set), where its boundary is."""

import numpy as np
from scipy.optimize import minimize, nnls

from ..arrays import Floats
from ..exact.member import Member, gaussian_kernel

MAX_SAMPLES = 1500
BOUNDARY_WIDTH = 0.25
"""As a share of ρ, how near the boundary a sample's sum must be to weigh fully."""
FLOOR_WEIGHT = 0.02
MAX_STEPS = 60
MIN_ALPHA = 1e-4
"""As a share of the largest, the least α that is worth a term."""


def around_the_boundary(member: Member, pixels: Floats) -> Floats:
    """The pixels in or near the member, and as many other colours near it, in equal numbers."""
    random = np.random.default_rng(0)
    near = pixels[member.sums(pixels) > member.rho / 2]
    near = random.permutation(np.concatenate([near, member.support_vectors]))[:MAX_SAMPLES]
    centres = random.choice(member.support_vectors, len(near))
    others = centres + random.normal(0, 0.4 / np.sqrt(member.gamma), centres.shape)
    return np.concatenate([near, np.clip(others, 0, 255)])


class WeightedFit:
    """Least squares on the member's sums, with α ≥ 0, so that no terms cancel in fixed point."""

    def __init__(self, member: Member, samples: Floats) -> None:
        self.gamma, self.samples = member.gamma, samples
        sums = member.sums(samples) / member.rho
        self.roots = np.sqrt(np.exp(-np.square((sums - 1) / BOUNDARY_WIDTH)) + FLOOR_WEIGHT)
        self.targets = self.roots * sums

    def columns(self, vectors: Floats) -> Floats:
        return self.roots[:, None] * gaussian_kernel(self.samples, vectors, self.gamma)

    def solve(self, columns: Floats) -> tuple[Floats, float]:
        """α, and the norm of what is left unexplained."""
        return nnls(columns, self.targets, maxiter=100 * columns.shape[1])

    def error_and_slope(self, flat_vectors: Floats) -> tuple[float, Floats]:
        vectors = flat_vectors.reshape(-1, self.samples.shape[1])
        columns = self.columns(vectors)
        alpha, norm = self.solve(columns)
        # α is optimal, so it needs no derivative of its own.
        pulls = columns * alpha * (columns @ alpha - self.targets)[:, None]
        slope = 4 * self.gamma * (pulls.T @ self.samples - pulls.sum(axis=0)[:, None] * vectors)
        return float(np.log(norm**2 + 1e-12)), slope.ravel() / (norm**2 + 1e-12)


def greedy_choice(fit: WeightedFit, candidates: Floats, count: int) -> Floats:
    columns, chosen = fit.columns(candidates), []
    for _ in range(count):
        rest = [index for index in range(len(candidates)) if index not in chosen]
        chosen.append(min(rest, key=lambda index: fit.solve(columns[:, [*chosen, index]])[1]))
    return candidates[chosen]


def best_rho(sums: Floats, accepted: np.ndarray) -> float:
    """The ρ at which the fewest samples change sides."""
    order = np.argsort(sums)
    changed = np.cumsum(np.where(accepted[order], 1, -1))[:-1]
    cut = int(np.argmin(np.where(np.diff(sums[order]) > 0, changed, len(sums))))
    return float(sums[order][cut : cut + 2].mean())


def reduce_member(member: Member, pixels: Floats, count: int) -> Member:
    """A colour member with at most `count` vectors, which decides nearly alike on such pixels."""
    if len(member.alpha) <= count:
        return member
    fit = WeightedFit(member, around_the_boundary(member, pixels))
    start = greedy_choice(fit, member.support_vectors, count).ravel()
    bounds, options = [(0, 255)] * len(start), {"maxiter": MAX_STEPS}
    moved = minimize(fit.error_and_slope, start, jac=True, bounds=bounds, options=options)
    vectors = np.unique(np.rint(moved.x.reshape(count, -1)), axis=0)
    alpha, _ = fit.solve(fit.columns(vectors))
    kept = alpha > MIN_ALPHA * alpha.max()
    reduced = Member(vectors[kept], alpha[kept] / alpha.sum(), member.gamma, rho=0)
    rho = best_rho(reduced.sums(fit.samples), member.sums(fit.samples) > member.rho)
    return Member(reduced.support_vectors, reduced.alpha, member.gamma, rho)
