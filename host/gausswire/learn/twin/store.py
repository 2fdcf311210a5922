"""The stored entries, which merge in pairs to keep their number bounded."""

import numpy as np

from ...arrays import Floats
from .basis import fill_features
from .planes import compiled, exclude, include
from .state import ENTRIES, Rules, State

UNLIMITED = 1 << 40
UNKNOWN = -1


@compiled
def find_partner(state: State, entry: int) -> None:
    """Price this entry's merges with all the others, for it and for them."""
    points, weights, costs, partners = state.points, state.weights, state.cost, state.partner
    costs[entry], partners[entry] = np.inf, entry
    for other in range(state.sizes[ENTRIES]):
        if other != entry and state.classes[other] == state.classes[entry]:
            spread = 0.0
            for index in range(points.shape[1]):
                spread += (points[entry, index] - points[other, index]) ** 2
            cost = spread * weights[entry] * weights[other] / (weights[entry] + weights[other])
            if cost < costs[entry]:
                costs[entry], partners[entry] = cost, other
            if cost < costs[other]:
                costs[other], partners[other] = cost, entry


@compiled
def put(state: State, rules: Rules, entry: int, point: Floats, label: int, weight: float) -> None:
    for index in range(len(point)):
        state.points[entry, index] = point[index]
    state.classes[entry], state.weights[entry] = label, weight
    fill_features(state, rules, point, state.features[entry])
    include(state, rules, entry)
    if rules.max_entries < UNLIMITED:
        find_partner(state, entry)


@compiled
def merge_cheapest(state: State, rules: Rules) -> None:
    """Replace the pair that loses the least spread by its weighted mean."""
    last = state.sizes[ENTRIES] - 1
    # An entry whose partner has gone keeps its old cost as a lower bound, until that is the least.
    first = int(np.argmin(state.cost[: last + 1]))
    while state.partner[first] == UNKNOWN:
        find_partner(state, first)
        first = int(np.argmin(state.cost[: last + 1]))
    kept, freed = min(first, state.partner[first]), max(first, state.partner[first])
    weight = state.weights[kept] + state.weights[freed]
    mean = state.points[kept].copy()
    for index in range(len(mean)):
        mean[index] += (state.points[freed, index] - mean[index]) * state.weights[freed] / weight
    exclude(state, rules, kept)
    exclude(state, rules, freed)

    for entry in range(last + 1):
        if state.partner[entry] == kept or state.partner[entry] == freed:
            state.partner[entry] = UNKNOWN
        elif state.partner[entry] == last:
            state.partner[entry] = freed
    for rows in (state.points, state.features):
        for index in range(rows.shape[1]):
            rows[freed, index] = rows[last, index]
    state.classes[freed], state.partner[freed] = state.classes[last], state.partner[last]
    state.weights[freed], state.cost[freed] = state.weights[last], state.cost[last]
    state.active[freed] = state.active[last]
    state.sizes[ENTRIES] = last
    put(state, rules, kept, mean, state.classes[kept], weight)
