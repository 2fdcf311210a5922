"""The on-line twin SVM beside its peers: on tables and on a stream.

`--part` is tables or skin.
"""

import itertools
import pickle
from functools import partial

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from common import arguments, read_table, table, timed
from gausswire import OnlineTwinSVC
from twin_peers import OISVM, BatchTwinSVM

LEARNERS = {
    "On-line twin": lambda gamma, c: OnlineTwinSVC(gamma, c_own=c / 10, c_other=c),
    "SVC": lambda gamma, c: SVC(gamma=gamma, C=c),
    "Nystroem + SGD": lambda gamma, c: make_pipeline(
        Nystroem(gamma=gamma, n_components=32, random_state=0),
        SGDClassifier(alpha=1e-3 / c, random_state=0),
    ),
    "Batch twin": lambda gamma, c: BatchTwinSVM(gamma, c / 10),
    "OISVM": OISVM,
}
SETS = (
    "banana",
    "breast_cancer",
    "diabetes",
    "german",
    "heart",
    "image",
    "ionosphere",
    "svmguide1",
)


def tuned(make, X, y, most=900, gammas=(0.25, 1, 4), cs=(1, 10), fit_on=None):
    """The settings that do best on the last of the first `most` training samples."""
    cut = fit_on or 2 * min(most, len(X)) // 3
    return max(
        itertools.product(np.divide(gammas, X.shape[1] * X.var()), cs),
        key=lambda pair: make(*pair).fit(X[:cut], y[:cut]).score(X[cut:most], y[cut:most]),
    )


def split(data, name):
    if name == "svmguide1":
        (X, y), test = (read_table(data, f"{name}_{part}") for part in ("train", "test"))
        order = np.random.default_rng(0).permutation(len(y))
        X, Xt, y, yt = X[order], test[0], y[order], test[1]
    else:
        X, Xt, y, yt = train_test_split(*read_table(data, name), test_size=0.4, random_state=0)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), y, scaler.transform(Xt), yt


def tables(data):
    def row(name, flipped):
        X, y, Xt, yt = split(data, name)
        y = np.where(np.random.default_rng(1).random(len(y)) < flipped, -y, y)
        for learner, make in LEARNERS.items():
            seconds, fitted = timed(lambda model=make(*tuned(make, X, y)): model.fit(X, y))  # noqa: B008
            totals.setdefault((flipped, learner), []).append(score := 100 * fitted.score(Xt, yt))
            size = len(getattr(fitted, "support_vectors_", range(32)))
            yield f"{score:.1f} / {size} / {seconds * 1e3:.0f}"

    totals, noises = {}, (0, 0.1, 0.2)
    table(
        ["Accuracy % / vectors / ms", "Flipped", *LEARNERS],
        ((name, f"{flipped:.0%}", *row(name, flipped)) for flipped in noises for name in SETS),
    )
    table(
        ["Mean accuracy %", *LEARNERS],
        (
            (f"{n:.0%} flipped", *(f"{np.mean(totals[n, name]):.1f}" for name in LEARNERS))
            for n in noises
        ),
    )


def skin(data):
    rows = np.loadtxt(next((data / "uci_skin").iterdir()))
    random = np.random.default_rng(0)
    rows = random.permutation(rows)
    colour = np.unique(rows[:, :3], axis=0, return_inverse=True)[1]
    held_out = (random.random(colour.max() + 1) < 0.3)[colour]
    X, y, Xt, yt = rows[~held_out, :3], rows[~held_out, 3], rows[held_out, :3], rows[held_out, 3]

    def compare(name, X, y, Xt, yt):
        settings[name] = [
            tuned(LEARNERS[learner], X, y, 9000, (1, 2, 4, 8, 16), (1, 10, 100))
            for learner in ("On-line twin", "SVC")
        ]
        pairs = zip(("On-line twin", "SVC"), settings[name], strict=True)
        models = [*(LEARNERS[learner](*pair) for learner, pair in pairs), OnlineTwinSVC()]
        scores = [model.fit(X, y).score(Xt, yt) for model in models]
        return name, *(
            f"{100 * s:.2f} ({len(m.support_vectors_)})"
            for s, m in zip(scores, models, strict=True)
        )

    settings = {}
    table(
        ["Accuracy % (vectors)", "Twin, tuned", "SVC, tuned", "Twin, defaults"],
        [compare("skin", X, y, Xt, yt), compare("banana", *split(data, "banana"))],
    )

    def race(name, step):
        """Seconds of learning, and samples, until held-out accuracy first reaches each goal."""
        spent, reached = 0, {}
        for stop in range(100, 20001, 100):
            seconds, model = timed(lambda stop=stop: step(stop))
            spent, score = spent + seconds, model.score(Xt[::4], yt[::4])
            reached |= {
                goal: f"{spent:.3f} s, {stop:,}"
                for goal in goals
                if score >= goal and goal not in reached
            }
            if len(reached) == len(goals):
                break
        return (
            name,
            *(reached.get(goal, f"not in {spent:.1f} s") for goal in goals),
            f"{spent:.2f} s, {stop:,}",
        )

    # The stream does not drift, so nothing need fade. Both are tuned on later training rows.
    def steady_twin(gamma, c, basis=32):
        return OnlineTwinSVC(gamma, c_own=c / 30, c_other=c, max_basis=basis, max_weight=None)

    twin, larger, svc = (
        make(*tuned(make, X, y, 50000, (4, 8, 16, 32), (3, 10, 30, 100), fit_on=10000))
        for make in (steady_twin, partial(steady_twin, basis=64), LEARNERS["SVC"])
    )

    def feed(learner, stop):
        return learner.partial_fit(X[stop - 100 : stop], y[stop - 100 : stop])

    final = svc.fit(X[:20000], y[:20000]).score(Xt[::4], yt[::4])
    goals = [final - 0.005, final - 0.001, final - 0.0005, final]
    table(
        ["Time and samples to reach", *(f"{goal:.2%}" for goal in goals), "Stopped at"],
        [
            race("Twin, 32 vectors", partial(feed, twin)),
            race("Twin, 64 vectors", partial(feed, larger)),
            race("SVC, refitted", lambda stop: svc.fit(X[:stop], y[:stop])),
        ],
    )

    def stream(step):
        chosen = random.integers(len(X), size=100_000)
        seconds, _ = timed(lambda: twin.partial_fit(X[chosen], y[chosen]))
        return f"{step * 100_000:,}", f"{100_000 / seconds:,.0f}", f"{len(pickle.dumps(twin)):,}"

    twin = LEARNERS["On-line twin"](*settings["skin"][0])
    table(["Samples", "Samples a second", "Bytes of state"], [*map(stream, range(1, 11))][::3])


options = arguments(__doc__, part="tables,skin")
OnlineTwinSVC().fit([[0], [1]], [0, 1])  # loads the compiled kernels
for part in options.part.split(","):
    {"tables": tables, "skin": skin}[part](options.data)
