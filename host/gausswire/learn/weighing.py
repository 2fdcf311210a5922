"""From each class's marked colours to what its member should accept and reject, with weights."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .evidence import CELL_BITS, Cloud, cell_of
from .lighting import RELIT_SHARE, Lighting, relit

REACH = 6.0
"""Levels within which marks count as being of the same colour."""
NET_REACH, KERNEL_REACH = 4.0, 25.0
FEW_PIXELS = 30.0
"""Marks with fewer pixels of a colour than this may be noise, or a slip of the brush."""
LONE_RATIO = 10
"""A class has a colour to itself if it has this many times the others' marks there."""
LEAST_VOICE = 0.5
"""Its weight is then at least this share of the others' within a kernel's reach."""
TOTAL_WEIGHT = 4000.0
"""Of all the marks together. It sets them against the regulariser, and so bounds α."""
EARLIER_CLASS_WEIGHT = 0.4
"""A member may overlap an earlier one, which wins the tie. So no gap opens between them."""
UNMARKED_SHARE = 0.01
UNMARKED_COLOURS = np.mgrid[8:248:7j, 8:248:7j, 8:248:7j].reshape(3, -1).T
"""Spread over the cube and weakly rejected, so that a colour far from all marks has no class."""
MAX_COLOURS = 3000
"""On one side. With more, cells twice as wide are used."""
STROKES_CELLS, MASKS_CELLS = 2000, 4000
"""Strokes seldom occupy more cells than the first. Several photos' masks exceed the second."""


class Sides(NamedTuple):
    rejected: Cloud
    accepted: Cloud
    plenty: float
    """From 0 for a few strokes, whose details are chance, to 1 for marks to follow closely."""


def in_other_lights(marked: Sequence[Cloud], densities: Floats, lighting: Lighting) -> list[Cloud]:
    """Each cloud with relit copies of itself, which give way where another class was marked."""
    gains = lighting.even_gains()
    everything, weight = densities.sum(axis=0), RELIT_SHARE / (1 - RELIT_SHARE) / len(gains)
    clouds = []
    for cloud, own in zip(marked, densities, strict=True):
        colours = relit(cloud.colours, gains[:, None]).reshape(-1, 3)
        copies = Cloud(colours, np.tile(cloud.weights * weight, len(gains)))
        # Heavier copies give way sooner, so that a dab clears its colour of any amount of them.
        heaviness = np.log(np.maximum(copies.density(REACH) / FEW_PIXELS, np.e))
        contest = np.minimum(np.square(heaviness) * (everything - own) / FEW_PIXELS, 50)
        clouds.append(Cloud.joined(cloud, copies.scaled(np.exp(-contest)[cell_of(colours)])))
    return clouds


def evened_out(clouds: Sequence[Cloud], densities: Floats) -> list[Cloud]:
    """Common colours weigh less and rare ones more, so that a small dab is heard.

    Every class is scaled alike at each colour, so the heavier one there stays the heavier.
    """
    factors = 1 / np.sqrt(densities.sum(axis=0) + FEW_PIXELS)
    clouds = [cloud.scaled(factors[cell_of(cloud.colours)]) for cloud in clouds]
    total = sum(cloud.weights.sum() for cloud in clouds)
    return [cloud.scaled(TOTAL_WEIGHT / total) for cloud in clouds]


def with_lone_marks_heard(clouds: Sequence[Cloud], marked_densities: Floats) -> list[Cloud]:
    """Where only one class was marked, it is not drowned by heavier marks of nearby colours."""
    nearby = np.array([cloud.density(KERNEL_REACH) for cloud in clouds]) + 1e-30
    rivals = marked_densities.sum(axis=0) - marked_densities
    is_lone = marked_densities > np.maximum(FEW_PIXELS, LONE_RATIO * rivals)
    factors = np.maximum(1, is_lone * LEAST_VOICE * (nearby.sum(axis=0) / nearby - 1))
    return [
        cloud.scaled(its_factors[cell_of(cloud.colours)])
        for cloud, its_factors in zip(clouds, factors, strict=True)
    ]


def compact(cloud: Cloud) -> Cloud:
    return Cloud.joined(cloud, bits=CELL_BITS + 1) if len(cloud.weights) > MAX_COLOURS else cloud


def net_of_each_other(first: Cloud, second: Cloud, share: float) -> list[Cloud]:
    """Less this share of the weight that they have in common, which no boundary could get right.

    The support vectors then go to where the decision changes.
    """
    densities = [cloud.density(NET_REACH) + 1e-30 for cloud in (first, second)]
    common = share * (1 - 1e-9) * np.minimum(*densities)
    return [
        cloud.scaled((1 - common / density)[cell_of(cloud.colours)])
        for cloud, density in zip((first, second), densities, strict=True)
    ]


def weigh(marked: Sequence[Cloud], lighting: Lighting) -> Iterator[Sides]:
    """`marked` has each class and then the background, which has no member."""
    cells = len(Cloud.joined(*marked).weights)
    plenty = float(np.interp(cells, (STROKES_CELLS, MASKS_CELLS), (0, 1)))
    marked_densities = np.array([cloud.density(REACH) for cloud in marked])
    clouds = marked if lighting.is_steady else in_other_lights(marked, marked_densities, lighting)
    densities = np.array([cloud.density(REACH) for cloud in clouds])
    clouds = with_lone_marks_heard(evened_out(clouds, densities), marked_densities)
    for member, own in enumerate(clouds[:-1]):
        rivals = [place for place in range(len(clouds)) if place != member]
        factors = np.where(np.array(rivals) < member, EARLIER_CLASS_WEIGHT, 1)
        # A class must outweigh its strongest rival at a colour, and not all of them together.
        strengths = factors[:, None] * densities[rivals] + 1e-30
        strongest = strengths.max(axis=0) / strengths.sum(axis=0)
        others = (
            clouds[place].scaled(factor * strongest[cell_of(clouds[place].colours)])
            for place, factor in zip(rivals, factors, strict=True)
        )
        rejected, accepted = net_of_each_other(Cloud.joined(*others), own, plenty)
        yield Sides(compact(rejected), compact(accepted), plenty)


def unmarked_colours() -> Cloud:
    count = len(UNMARKED_COLOURS)
    return Cloud(UNMARKED_COLOURS, np.full(count, UNMARKED_SHARE * TOTAL_WEIGHT / count))
