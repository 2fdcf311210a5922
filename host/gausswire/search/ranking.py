"""The default search: a first stage, the ensemble, then copies and neighbours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..devices import Device
from . import copies, first_stage, neighbours, scoring
from .first_stage import Summaries, lowest
from .query import Query
from .sketch import HIDDEN, MINIATURE, sketch
from .summary import FINE_COLOURS, PALETTE, as_vectors, colour_bins
from .windows import window_scores

Rows = NDArray[np.intp]

SCENE_CANDIDATES, OBJECT_CANDIDATES = 500, 2000
ENSEMBLE_WEIGHT = 0.05
"""The ensemble's distances are about four times the summaries', so this is a fifth of their say."""
COLOUR_ONLY_SHARE = 0.2
"""The part of the short list that is chosen by colour alone, to hold noisy copies."""
GAINS = (1.0, 0.93, 1.07)
RELIT_CANDIDATES = 300
"""How many of the best objects are tried in dimmer and brighter light too."""
SCORE_SCALE = 0.15
COPY_SCORE = 0.95
LEAST_MISFIT = 1e-3
"""Keeps the best overlay behind a picture whose sketch is the query's own."""


class Ranking(NamedTuple):
    rows: Rows
    scores: Floats


class Catalogue(NamedTuple):
    summaries: Summaries
    miniatures: Callable[[Rows], NDArray]


def with_tail(head: Ranking, order: Rows, scores: NDArray[np.floating]) -> Ranking:
    """Follow the short list with the rest of the first stage's order, scored no higher."""
    tail = order[~np.isin(order, head.rows)]
    return Ranking(
        np.r_[head.rows, tail], np.r_[head.scores, np.minimum(scores[tail], head.scores[-1])]
    )


def combined_distances(by_summary: Floats, by_ensemble: Floats) -> Floats:
    return by_summary + ENSEMBLE_WEIGHT * by_ensemble


def rank_scenes(query: Query, catalogue: Catalogue, device: Device, top: int) -> Ranking:
    assert query.scene and query.picture
    own = sketch(query.scene)
    by_colour, overall = first_stage.distances(
        catalogue.summaries, np.frombuffer(own.summary, np.uint8)
    )
    order = lowest(overall, max(top, SCENE_CANDIDATES))
    extra = lowest(by_colour, round(COLOUR_ONLY_SHARE * SCENE_CANDIDATES))
    rows = np.union1d(order[:SCENE_CANDIDATES], extra)
    miniatures = catalogue.miniatures(rows)

    device.load(query.model)
    reference = np.frombuffer(own.miniature, MINIATURE)
    by_ensemble = scoring.scene_distances(device, reference, miniatures)
    distances = combined_distances(overall[rows].astype(np.float64), by_ensemble)

    width, height = query.picture.size
    misfits = LEAST_MISFIT + copies.misfits(query.scene, width / height, miniatures)
    for place in np.flatnonzero(overall[rows] == 0):
        if miniatures[place].tobytes() == own.miniature:
            misfits[place] = 0
    is_copy = copies.are_copies(misfits)
    (found,), (others,) = np.nonzero(is_copy), np.nonzero(~is_copy)
    found = found[np.argsort(misfits[found], kind="stable")]

    vectors = as_vectors(catalogue.summaries[rows[others]])
    relevance = neighbours.diffuse(vectors, distances[others])
    # Neighbours decide the order; the scores keep the scale of plain likeness.
    likeness = COPY_SCORE * np.exp(-np.sort(distances[others]) / SCORE_SCALE)
    head = Ranking(
        rows[np.r_[found, others[np.argsort(-relevance, kind="stable")]]],
        np.r_[1 - (1 - COPY_SCORE) * misfits[found] / copies.MAX_MISFIT, likeness],
    )
    return with_tail(head, order, COPY_SCORE * np.exp(-overall / SCORE_SCALE))


def colour_shares(masks: scoring.PaletteMasks, signature: Floats) -> Floats:
    """The model's mass in each of the summary's fine colours."""
    bins, shares = colour_bins(PALETTE)[:, 0], np.zeros(FINE_COLOURS)
    for member, share in enumerate(signature):
        accepted = np.bincount(bins, masks[:HIDDEN] >> member & 1, FINE_COLOURS)
        shares += share * accepted / max(accepted.sum(), 1)
    return shares / max(shares.sum(), 1e-9)


def rank_objects(query: Query, catalogue: Catalogue, device: Device, top: int) -> Ranking:
    device.load(query.model)
    signature, count = query.model.signature, len(catalogue.summaries)
    order, presence = np.arange(count), np.zeros(count)
    if count > OBJECT_CANDIDATES:
        shares = colour_shares(scoring.label_palette(device, np.ones(HIDDEN, bool)), signature)
        presence = first_stage.presence(catalogue.summaries, shares)
        order = lowest(-presence, max(top, OBJECT_CANDIDATES))
    rows = np.sort(order[:OBJECT_CANDIDATES])
    miniatures = catalogue.miniatures(rows)
    scores, chosen = np.zeros(len(rows)), np.arange(len(rows))
    for gain in GAINS if query.object_pixels is not None else GAINS[:1]:
        part = miniatures[chosen]
        masks = scoring.label_palette(device, scoring.codes_in(part), gain)
        found = window_scores(masks, signature, part, query.object_pixels, gain)
        scores[chosen] = np.maximum(scores[chosen], found)
        chosen = lowest(-scores, RELIT_CANDIDATES)
    best_first = np.argsort(-scores, kind="stable")
    return with_tail(Ranking(rows[best_first], scores[best_first]), order, presence)


def rank(query: Query, catalogue: Catalogue, device: Device, top: int) -> Ranking:
    rows, scores = (rank_scenes if query.scene else rank_objects)(query, catalogue, device, top)
    return Ranking(rows[:top], scores[:top])
