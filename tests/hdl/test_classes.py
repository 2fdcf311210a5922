import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.svm import SVC

from gausswire_hdl.spec.classes import NO_CLASS, Classes, Votes


@pytest.mark.parametrize("kind", [np.uint8, np.uint32])
def test_most_votes_wins_a_tie_goes_to_the_earlier_and_no_vote_is_no_class(kind):
    classes = Classes(("grass", "ball"), (Votes(1), Votes(0), Votes(1)))
    masks = np.array([[0b000, 0b001, 0b010], [0b011, 0b111, 0b101]], kind)
    assert classes.of(masks).tolist() == [[NO_CLASS, 1, 0], [0, 1, 1]]


def test_it_is_libsvms_pairwise_voting():
    X, y = load_iris(return_X_y=True)
    svc = SVC(decision_function_shape="ovo").fit(X, y)
    masks = ((svc.decision_function(X) > 0) @ [1, 2, 4]).astype(np.uint8)
    classes = Classes((0, 1, 2), (Votes(0, 1), Votes(0, 2), Votes(1, 2)))
    assert np.array_equal(classes.labels[classes.of(masks)], svc.predict(X))
