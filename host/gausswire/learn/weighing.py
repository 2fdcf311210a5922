"""From each class's marked colours to what its member should accept and reject, with weights."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .evidence import CELL_BITS, Cloud, cell_of
from .lighting import RELIT_SHARE, Lighting, relit

REACH = 10.0
"""Levels within which marks count as being of the same colour."""
FEW_PIXELS = 20.0
"""Marks with fewer pixels of a colour than this may be noise, or a slip of the brush."""
TOTAL_WEIGHT = 2000.0
"""Of all the marks together. It sets them against the regulariser, and so bounds α."""
EARLIER_CLASS_WEIGHT = 0.4
"""A member may overlap an earlier one, which wins the tie. So no gap opens between them."""
UNMARKED_SHARE = 0.02
UNMARKED_COLOURS = np.mgrid[8:248:7j, 8:248:7j, 8:248:7j].reshape(3, -1).T
"""Spread over the cube and weakly rejected, so that a colour far from all marks has no class."""
MAX_COLOURS = 3000
"""On one side. With more, cells twice as wide are used."""


class Sides(NamedTuple):
    rejected: Cloud
    accepted: Cloud


def in_other_lights(marked: Sequence[Cloud], lighting: Lighting) -> list[Cloud]:
    """Each cloud with relit copies of itself, which give way where another class was marked."""
    gains, densities = lighting.even_gains(), [cloud.density(REACH) for cloud in marked]
    everything, weight = sum(densities) + FEW_PIXELS, RELIT_SHARE / (1 - RELIT_SHARE) / len(gains)
    clouds = []
    for cloud, own in zip(marked, densities, strict=True):
        colours = relit(cloud.colours, gains[:, None]).reshape(-1, 3)
        copies = Cloud(colours, np.tile(cloud.weights * weight, len(gains)))
        uncontested = ((own + FEW_PIXELS) / everything)[cell_of(colours)]
        clouds.append(Cloud.joined(cloud, copies.scaled(uncontested)))
    return clouds


def evened_out(clouds: Sequence[Cloud], densities: Floats) -> list[Cloud]:
    """Common colours weigh less and rare ones more, so that a small dab is heard.

    Every class is scaled alike at each colour, so the heavier one there stays the heavier.
    """
    factors = 1 / np.sqrt(densities.sum(axis=0) + FEW_PIXELS)
    clouds = [cloud.scaled(factors[cell_of(cloud.colours)]) for cloud in clouds]
    total = sum(cloud.weights.sum() for cloud in clouds)
    return [cloud.scaled(TOTAL_WEIGHT / total) for cloud in clouds]


def compact(*clouds: Cloud) -> Cloud:
    cloud = Cloud.joined(*clouds)
    return Cloud.joined(cloud, bits=CELL_BITS + 1) if len(cloud.weights) > MAX_COLOURS else cloud


def weigh(marked: Sequence[Cloud], lighting: Lighting) -> Iterator[Sides]:
    """`marked` has each class and then the background, which has no member."""
    clouds = marked if lighting.is_steady else in_other_lights(marked, lighting)
    densities = np.array([cloud.density(REACH) for cloud in clouds])
    clouds = evened_out(clouds, densities)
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
        yield Sides(compact(*others), compact(own))


def unmarked_colours() -> Cloud:
    count = len(UNMARKED_COLOURS)
    return Cloud(UNMARKED_COLOURS, np.full(count, UNMARKED_SHARE * TOTAL_WEIGHT / count))
