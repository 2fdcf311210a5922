"""Re-ranking a short list by diffusion over its own nearest-neighbour graph."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..arrays import Floats

NEIGHBOURS = 10
MIN_PICTURES = 3 * NEIGHBOURS
"""With fewer, nearly everything is everything's neighbour."""
HUB_POWER = 0.4
SEED_SHARPNESS = 12
MUTUAL_BONUS = 4
SPREAD = 0.9
ROUNDS = 25
TINY = 1e-5


def diffuse(vectors: NDArray[np.float32], distances: Floats) -> Floats:
    """Each picture's relevance, given its distance from the query. Higher is better."""
    count = len(vectors)
    if count < MIN_PICTURES:
        return -distances
    lengths = np.square(vectors).sum(axis=1)
    apart = np.maximum(lengths[:, None] + lengths - 2 * (vectors @ vectors.T), TINY)
    np.fill_diagonal(apart, np.inf)
    # A picture that is close to everything says little by being close to this query.
    reach = np.partition(apart, NEIGHBOURS)[:, :NEIGHBOURS].mean(axis=1)
    reach = np.maximum(reach, np.median(reach) / 4) ** HUB_POWER
    apart /= reach[:, None] * reach
    distances = distances / reach + TINY

    nearest = np.argpartition(apart, NEIGHBOURS)[:, :NEIGHBOURS]
    gaps = np.take_along_axis(apart, nearest, axis=1)
    links = np.exp(-gaps / gaps.mean(axis=1, keepdims=True)).ravel()
    starts = np.arange(0, links.size + 1, NEIGHBOURS)
    graph = sparse.csr_array((links, nearest.ravel(), starts), shape=(count, count))
    graph = (graph + graph.T) / 2 + MUTUAL_BONUS * graph.minimum(graph.T)
    scale = 1 / np.sqrt(graph.sum(axis=1))

    seeds = np.exp(-SEED_SHARPNESS * distances / np.sort(distances)[:NEIGHBOURS].mean())
    relevance = seeds
    for _ in range(ROUNDS):
        relevance = seeds + SPREAD * scale * (graph @ (scale * relevance))
    return relevance
