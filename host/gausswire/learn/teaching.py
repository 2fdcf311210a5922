"""From marked colours to an ordinary model, which remembers enough to go on learning."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import STANDARD, NumberFormat

from ..exact.member import Member, gamma_of, gaussian_kernel
from ..exact.quantise import snap
from ..model.encoding import RgbEncoding
from ..model.file import checked_fields
from ..model.model import Model
from ..model.origin import Taught
from .twin.learning import expansion, learn, new_state, recall, remember
from .twin.planes import minimise
from .twin.state import Rules

KIND = "online-twin-svm"
RULES = Rules(
    gamma=gamma_of(11),
    c_own=1.0,
    c_other=10.0,
    ridge=0.1,
    independence=0.01,
    quota=16,
    max_entries=512,
    max_weight=5000.0,
)
WIDE = NumberFormat(value_bits=26)
MAX_DIFFERING = 50
REGULARISATIONS = ((1, 0), (1, 0.03), (2, 0.06), (4, 0.1), (16, 0.15), (64, 0.2))
"""Times the usual ridge, and the least |ρ|, to try until few enough colours differ. Rounding error
grows with the coefficients, and a ρ near zero puts the boundary in the flat far field."""
SAMPLES = 3000
"""The most that are learnt from one file of marks."""
MAX_FILE_WEIGHT = 1000.0
"""The most that one file of marks weighs, so that it does not fade the ones before it."""
OVERRIDE_GAMMA = gamma_of(8)
"""A new mark reaches the old ones within about 16 levels."""

Colours = NDArray[np.uint8]


class ColourLearner:
    """The on-line twin SVM on colours, new or going on from a taught model."""

    def __init__(self, model: Model | None = None) -> None:
        self.saved = read_state(model) if model else remember(new_state(3, RULES))

    def _forget_contradicted(self, colours: Colours, labels: NDArray[np.bool_]) -> None:
        """Drop each old entry whose colour the new marks mostly give to the other class."""
        nearness = gaussian_kernel(self.saved["points"], colours.astype(float), OVERRIDE_GAMMA)
        agrees = self.saved["classes"][:, None] == labels
        against = nearness * ~agrees
        kept = (against.max(axis=1) < 0.5) | (
            against.sum(axis=1) < 2 * (nearness * agrees).sum(axis=1)
        )
        for name in ("points", "classes", "weights"):
            self.saved[name] = self.saved[name][kept]

    def learn(self, yes: Colours, no: Colours) -> None:
        random = np.random.default_rng(0)
        # A dab of one class beside a flood of the other keeps all its pixels.
        share = min(1, SAMPLES / (len(yes) + len(no)))
        yes, no = (
            marked[
                random.choice(
                    len(marked),
                    max(round(share * len(marked)), min(len(marked), SAMPLES // 10)),
                    False,
                )
            ]
            for marked in (yes, no)
        )
        order = random.permutation(len(yes) + len(no))
        colours, labels = np.concatenate([yes, no])[order], order < len(yes)
        self._forget_contradicted(colours, labels)
        weights = np.full(len(order), min(1, MAX_FILE_WEIGHT / len(order)))
        # Going through `saved` every time makes a resumed run equal an unbroken one exactly.
        state = learn(recall(self.saved, RULES), RULES, colours.astype(float), labels, weights)
        self.saved = remember(state)

    def _member(self, ridge_factor: float, least_rho: float) -> Member:
        """The single expansion, from planes solved with this many times the usual ridge."""
        rules = RULES._replace(ridge=RULES.ridge * ridge_factor)
        state = recall(self.saved, rules)
        for plane in range(2):
            minimise(state, rules, plane)
        basis, planes = expansion(state)
        bias, *alpha = planes[0] - planes[1]
        if np.abs(alpha).max() < 1e-6:
            raise GausswireError("the yes and no marks have the same colours; mark other pixels")
        rho = math.copysign(max(abs(bias), least_rho), -bias)
        return Member(basis, np.array(alpha), RULES.gamma, rho)

    def model(self, number: NumberFormat = STANDARD) -> tuple[Model, int]:
        """The model, and the number of colours on which its integer and float forms differ."""
        saved = self.saved
        for label, missing in enumerate(("no (red)", "yes (green)")):
            if label not in saved["classes"]:
                raise GausswireError(
                    f"the marks are of one class only, or override all of the other; "
                    f"mark some pixels {missing} too"
                )
        attempts = []
        for regularisation in REGULARISATIONS:
            attempts.append(snap(self._member(*regularisation), number))
            if attempts[-1].differing <= (MAX_DIFFERING if number == STANDARD else 0):
                break
        member, differing = min(attempts, key=lambda snapped: snapped.differing)
        is_yes = saved["classes"] == 1
        accepted = member.sums(saved["points"][is_yes]) > member.rho
        signature = np.array([np.average(accepted, weights=saved["weights"][is_yes])])
        learner = {"kind": KIND, **{name: array.tolist() for name, array in saved.items()}}
        return Model((member,), RgbEncoding(number), Taught(signature, learner=learner)), differing


Level = Annotated[float, Meta(ge=0, le=255)]
MeanLevel = Annotated[float, Meta(gt=-256, lt=256)]
Coefficient = Annotated[float, Meta(gt=-1e6, lt=1e6)]
Weight = Annotated[float, Meta(ge=1e-100, le=RULES.max_weight)]


class SavedState(Struct):
    """The `learner` field of a taught model's file."""

    basis: Annotated[
        list[tuple[Level, Level, Level]], Meta(min_length=1, max_length=2 * RULES.quota)
    ]
    basis_class: list[Literal[0, 1]]
    planes: tuple[list[Coefficient], list[Coefficient]]
    points: Annotated[
        list[tuple[MeanLevel, MeanLevel, MeanLevel]],
        Meta(min_length=1, max_length=RULES.max_entries),
    ]
    classes: list[Literal[0, 1]]
    weights: list[Weight]

    def __post_init__(self) -> None:
        if {len(self.basis_class), *(len(plane) - 1 for plane in self.planes)} != {len(self.basis)}:
            raise ValueError("the planes do not match the basis")
        if not len(self.points) == len(self.classes) == len(self.weights):
            raise ValueError("the classes and weights do not match the points")
        if any(level % 1 for vector in self.basis for level in vector):
            raise ValueError("the basis is not made of colours")


def read_state(model: Model) -> dict[str, Any]:
    if not isinstance(origin := model.origin, Taught) or origin.learner.get("kind") != KIND:
        raise GausswireError("--from needs a model that `gausswire teach` made; start without it")
    try:
        saved = checked_fields(origin.learner, SavedState)
    except GausswireError as error:
        raise GausswireError(f"the learner's state is damaged ({error}); teach it anew") from error
    return {name: np.array(getattr(saved, name)) for name in saved.__struct_fields__}
