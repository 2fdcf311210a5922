import subprocess
import sys

import numpy as np
from sklearn.svm import SVC

import gausswire
from support import photo_model, signed_model, taught_model


def test_every_kind_of_model_says_what_it_is_after_a_round_trip(tmp_path):
    converted = gausswire.convert(SVC().fit([[0, 1], [9, 2]], ["a", "b"]), [[0, 1], [9, 2]])
    for model, words in (
        (photo_model(), "trained, of RGB colours: 8 members"),
        (taught_model(), "taught, of RGB colours: 1 member,"),
        (signed_model(), "hand-made"),
        (converted, "converted, of 2 features"),
    ):
        model.save(tmp_path / "m.json")
        loaded = gausswire.load(tmp_path / "m.json")
        assert (repr(loaded), loaded.classes) == (repr(model), model.classes)
        assert words in repr(model)
        assert len(repr(model)) < 100


def test_a_notebook_shows_the_members_colours():
    page = gausswire.ColorEnsemble().fit(np.uint8([[224, 122, 31]])).model_._repr_html_()
    assert "background:#e07a1f" in page


def test_loading_and_saving_import_nothing_heavy(tmp_path):
    photo_model().save(path := tmp_path / "m.json")
    script = (
        "import sys, gausswire; gausswire.load(sys.argv[1]).save(sys.argv[1]); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    modules = set(done.stdout.split())
    assert "gausswire.model.file" in modules
    assert not modules & {"gausswire_boards", "numba", "sklearn", "PIL"}


def test_every_public_name_is_there():
    assert {"Library", "load", "GausswireError"} < set(dir(gausswire))
    assert all(callable(getattr(gausswire, name)) for name in gausswire.__all__)
