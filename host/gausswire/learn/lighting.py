"""The other lights in which a model should still know its colours."""

from typing import NamedTuple

import numpy as np

from gausswire_hdl.spec.errors import GausswireError

from ..arrays import Floats

RELIT_SHARE = 2 / 3
"""Of what a model learns from. The rest is the colours as they were seen."""
BRIGHTNESS_STEP = 1.22
"""The most between neighbouring lights, so that they leave no gap that a kernel would notice."""


def gains_of(brightness: Floats, warmth: Floats) -> Floats:
    """Each channel's factor. Warmth raises red by that share, and lowers blue."""
    return brightness[:, None] * (1 + warmth[:, None] * np.array([1, 0, -1]))


class Lighting(NamedTuple):
    darkest: float
    brightest: float
    """Factors on all three channels."""
    warmth: float
    """The most by which red is raised and blue lowered, or the reverse."""

    @property
    def is_steady(self) -> bool:
        return self == LIGHTINGS["steady"]

    def gains(self, brightness: Floats, warmth: Floats) -> Floats:
        """Each channel's factor, for places from 0 to 1 and from −1 to 1 within the ranges."""
        factors = self.darkest * (self.brightest / self.darkest) ** brightness
        return gains_of(factors, self.warmth * warmth)

    def even_gains(self) -> Floats:
        steps = np.log(self.brightest / self.darkest) / np.log(BRIGHTNESS_STEP)
        places = np.meshgrid(np.linspace(0, 1, int(np.ceil(steps)) + 1), [-1.0, 0, 1])
        return self.gains(*(place.ravel() for place in places))

    def relit_at_random(self, pixels: Floats, random: np.random.Generator) -> Floats:
        gains = self.gains(random.random(len(pixels)), random.uniform(-1, 1, len(pixels)))
        gains[random.random(len(pixels)) > RELIT_SHARE] = 1
        return np.rint(relit(pixels, gains))


LIGHTINGS = {
    "steady": Lighting(1, 1, 0),
    "varied": Lighting(0.6, 1.3, 0.08),
    "wide": Lighting(0.4, 1.6, 0.15),
}


def relit(colours: Floats, gains: Floats) -> Floats:
    return np.minimum(colours * gains, 255)


def find_lighting(name: object) -> Lighting:
    if not isinstance(name, str) or name not in LIGHTINGS:
        raise GausswireError(f"lighting must be one of {', '.join(LIGHTINGS)}, not {name!r}")
    return LIGHTINGS[name]
