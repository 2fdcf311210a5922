"""An output never replaces an input, a file of another kind, or a user's file under our name."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gausswire
from support import photo, photo_model


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    marks = np.zeros((54, 80), np.uint8)
    marks[22:30, 35:45], marks[:4] = 1, 2
    Image.fromarray(marks).save("marks.png")
    for name in ("photos/a.jpg", "photos/b.jpg", "m.preview.png"):
        Image.fromarray(photo()[::8, ::8]).save(name)
    photo_model(members=1).save("model.json")
    for name in ("notes.txt", "notes", "core.v", "top.bin"):
        Path(name).write_text("mine\n")
    Path("package.json").write_text('{"members": ["Ada"]}')
    Path("old.rgb").write_bytes(photo()[:2, :2].tobytes())
    Path("video.rgb").write_bytes(photo()[:4, :2].tobytes())
    Path("empty.rgb").touch()
    Path("clip.mp4").write_bytes(b"\0\0\0\x18ftypisom")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train -o photos/a.jpg photos/b.jpg", "it is a picture"),
        ("train photos/b.jpg -o new.jpg", "not a name for a model"),
        ("train photos -o package.json", "another kind"),
        ("teach photos/a.jpg marks.png -o notes.txt --preview new.png", "another kind"),
        ("teach photos/a.jpg marks.png -o m.json --preview marks.png", "also an input"),
        ("search --color red photos --html photos/a.jpg", "it is a picture"),
        ("search --color red photos --html model.json", "it is a model"),
        ("count model.json photos --device sim --vcd photos/a.jpg", "it is a picture"),
        ("predict model.json notes.txt --device sim --vcd notes.txt", "also an input"),
        ("segment model.json photos/a.jpg -o a.png --device sim --vcd a.png", "another output"),
        ("segment model.json empty.rgb --raw 2x2 -o old.rgb", "has no frames"),
        ("segment model.json video.rgb --raw 2x2 -o new.mp4", "no player opens"),
        ("segment model.json video.rgb --raw 2x2 -o clip.mp4", "it is an encoded video"),
        ("segment model.json video.rgb --raw 2x2 -o notes", "another kind"),
        ("segment model.json clip.mp4 --raw 2x2 -o old.rgb", "not raw frames"),
        ("export model.json --rate 99 --name core -o .", "core.v is in the way"),
        ("build model.json --board icebreaker -o .", "top.bin is in the way"),
    ],
)
def test_nothing_is_lost(fails, command, message):
    before = snapshot()
    assert message in fails(*command.split())
    assert snapshot() == before


def test_python_keeps_the_rule_too():
    before = snapshot()
    with pytest.raises(gausswire.GausswireError, match="it is a picture"):
        photo_model().save("photos/a.jpg")
    with pytest.raises(gausswire.GausswireError, match="another kind"):
        gausswire.open_device("sim", waveforms="notes.txt")
    assert snapshot() == before


@pytest.mark.parametrize(
    "command",
    [
        "train photos -o model.json",
        "teach photos/a.jpg marks.png -o taught.json",
        "search --color red photos --html page.html",
        "segment model.json video.rgb --raw 2x2 -o old.rgb",
        "export model.json --rate 99 -o .",
    ],
)
def test_an_output_replaces_an_earlier_one(run, command):
    assert run(*command.split()) == (again := run(*command.split()))
    assert again[0] == 0


def test_a_users_picture_under_the_previews_name_is_left_alone(run):
    before = Path("m.preview.png").read_bytes()
    status, _, messages = run("teach", "photos/a.jpg", "marks.png", "-o", "m.json")
    assert (status, "left m.preview.png alone" in messages) == (0, True)
    assert Path("m.preview.png").read_bytes() == before


def test_an_exported_file_that_was_edited_is_kept(run, fails):
    command = ["export", "model.json", "--rate", "99", "-o", "out"]
    run(*command)
    Path("out/gausswire_core_tb.v").write_text("// my own bench")
    assert "gausswire_core_tb.v is in the way" in fails(*command)
