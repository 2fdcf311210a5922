import json

import numpy as np
import pytest

import gausswire
from gausswire_hdl.spec.records import checksum
from support import photo_model, signed_model


@pytest.mark.parametrize("make_model", [photo_model, signed_model])
def test_a_model_comes_back_whole(tmp_path, make_model):
    make_model().save(tmp_path / "a.json")
    loaded = gausswire.load(tmp_path / "a.json")
    loaded.save(tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    assert checksum(loaded.constants) == checksum(make_model().constants)
    assert np.array_equal(loaded.members[0].alpha, make_model().members[0].alpha)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_saved_by_an_editor_opens(tmp_path, encoding):
    path = tmp_path / "model.json"
    photo_model().save(path)
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert checksum(gausswire.load(path).constants) == checksum(photo_model().constants)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("alpha", [1.0], '"alpha" must be'),
        ("gamma", 0.001, r"ln 2 / 2\^K"),
        ("gamma", -1, r"ln 2 / 2\^K"),
        ("rho", 0.01, '"threshold" does not match'),
        ("rho", "high", '"rho" is wrong .*got `str`'),
        ("rho", float("nan"), '"rho" is wrong'),
        ("support_vectors", [[1, 2]], "n × 3 numbers"),
    ],
)
def test_a_bad_member_is_named(tmp_path, field, value, message):
    path = tmp_path / "model.json"
    photo_model().save(path)
    document = json.loads(path.read_text())
    document["members"][1][field] = value
    path.write_text(json.dumps(document))
    with pytest.raises(gausswire.GausswireError, match=f"member 2: .*{message}"):
        gausswire.load(path)


def test_a_newer_version_asks_for_an_upgrade(tmp_path):
    (tmp_path / "model.json").write_text('{"version": 3, "members": []}')
    with pytest.raises(gausswire.GausswireError, match="upgrade gausswire"):
        gausswire.load(tmp_path / "model.json")
