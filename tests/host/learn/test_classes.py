"""Teaching several named classes."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.ensemble import RandomForestClassifier

import gausswire
from scenes import CLASSES, garden

GARDENS = [garden(seed, texture=16) for seed in range(10)]
PHOTO, TRUTH = GARDENS[0]
NAMES = np.array(["none", *CLASSES])
OPTIONS = [f"--class={name}={number}" for name, number in CLASSES.items()]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")


def accuracy(model, scenes=GARDENS[:1]):
    return np.mean([model.predict(rgb) == NAMES[truth] for rgb, truth in scenes])


def paint(name, inks, ground=None):
    """A thick stroke of each ink, within the class of its number."""
    marks = np.array(PHOTO if ground is None else ground)
    rows = np.indices(TRUTH.shape)[0] % 20 < 8
    for number, ink in inks.items():
        marks[(number == TRUTH) & rows] = Image.new("RGB", (1, 1), ink).getpixel((0, 0))
    Image.fromarray(marks).save(name, quality=95, subsampling=0)
    return name


def test_masks_teach_as_well_as_a_forest_in_any_order(run):
    for folder in ("photos", "photos/masks"):
        Path(folder).mkdir()
    for index, (rgb, truth) in enumerate(GARDENS[:6]):
        Image.fromarray(rgb).save(f"photos/{index}.png")
        Image.fromarray(truth).save(f"photos/masks/{index}.png")
    assert run("teach", "photos", "--mask", "photos/masks", *OPTIONS, "-o", "m.json")[0] == 0
    pictures, masks = map(list, zip(*GARDENS[5::-1], strict=True))
    gausswire.teach(pictures, mask=masks, classes=CLASSES).save("reversed.json")
    assert Path("m.json").read_bytes() == Path("reversed.json").read_bytes()

    model, forest = gausswire.load("m.json"), RandomForestClassifier(20, random_state=0)
    forest.fit(np.reshape(pictures, (-1, 3))[::7], NAMES[np.ravel(masks)][::7])
    scores = [forest.score(rgb.reshape(-1, 3), NAMES[truth].ravel()) for rgb, truth in GARDENS[6:]]
    assert accuracy(model, GARDENS[6:]) > np.mean(scores) - 0.01
    assert (len(model.members), max(model.constants.sizes)) == (4, 32)
    assert model.predict([[255, 0, 255]]).tolist() == ["none"]


@pytest.mark.parametrize("kind", ["copy.png", "copy.jpg", "plain.png"])
@pytest.mark.parametrize(
    ("inks", "names"),
    [
        (["#3f48cc", "#ffff00", "#ed1c24", "#22b14c"], ["blue", "yellow", "red", "green"]),
        (["orange", "red", "lime", "green"], None),
    ],
    ids=["a paint program's own", "shades"],
)
def test_strokes_of_several_colours(run, kind, inks, names):
    paint(kind, dict(enumerate(inks, 1)), np.full_like(PHOTO, 255) if "plain" in kind else None)
    options = [f"--class={name}={ink}" for name, ink in zip(CLASSES, names or inks, strict=True)]
    status, output, _ = run("teach", "photo.png", kind, *options, "-o", "m.json")
    assert (status, accuracy(gausswire.load("m.json")) > 0.95) == (0, True)
    assert [line.split()[0] for line in output.splitlines()[2:6]] == list(CLASSES)


def test_from_adds_a_class_and_remembers_the_others_colours(run, fails):
    first = paint("first.png", {1: "blue", 2: "yellow", 3: "red", 4: "red"})
    run("teach", "photo.png", first, "--class=sky=blue", "--class=grass=yellow", "-o", "m.json")
    assert np.mean(gausswire.load("m.json").predict(PHOTO)[TRUTH == 4] == "none") > 0.95
    more = paint("more.png", {4: "magenta", 2: "yellow"})
    going_on = ["teach", "photo.png", more, "--from", "m.json", "-o", "m.json"]
    assert "#ff00ff" in fails(*going_on)
    assert run(*going_on, "--class", "ball=magenta")[0] == 0
    model = gausswire.load("m.json")
    assert model.class_names == ["sky", "grass", "ball"]
    expected = np.array(["", "sky", "grass", "none", "ball"])[TRUTH]
    is_right = model.predict(PHOTO) == expected
    assert [is_right[n == TRUTH].mean() for n in (1, 2, 3, 4)] == pytest.approx([1] * 4, abs=0.15)


def test_a_class_can_join_a_yes_and_no_model():
    model = gausswire.teach(PHOTO, paint("first.png", {4: "lime", 2: "red"}))
    assert set(model.predict(PHOTO).ravel()) == {-1, 1}
    more = paint("more.png", {1: "blue"})
    for classes, name in (
        ({"sky": "blue"}, "accepted"),
        ({"sky": "blue", "ball": "green"}, "ball"),
    ):
        found = gausswire.teach(PHOTO, more, classes=classes, start=model).predict(PHOTO)
        assert np.mean(found[TRUTH == 4] == name) > 0.9 < np.mean(found[TRUTH == 1] == "sky")


def test_a_mask_of_nested_lists_is_one_mask():
    model = gausswire.teach(PHOTO, mask=TRUTH.tolist(), classes=CLASSES)
    assert accuracy(model) > 0.9


def test_eight_classes_load_into_the_standard_build():
    colours = np.uint8([[r, g, b] for r in (40, 210) for g in (40, 210) for b in (40, 210)])
    picture, mask = colours[None].repeat(30, axis=0), np.arange(8)[None].repeat(30, axis=0)
    model = gausswire.teach(picture, mask=mask, classes={f"c{n}": n for n in range(8)})
    with gausswire.open_device("sim") as board:
        assert model.predict(colours, board).tolist() == [f"c{n}" for n in range(8)]
        assert board.link_status().config.members == 8


def test_a_palette_may_number_many_strokes():
    marks = Image.new("P", PHOTO.shape[1::-1])
    marks.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0, 0, 0, 128])
    rows, columns = np.nonzero((np.indices(TRUTH.shape)[0] % 20 < 4) & (TRUTH > 0))
    for x, y in zip(columns, rows, strict=True):
        ImageDraw.Draw(marks).point((x, y), int(TRUTH[y, x]))
    marks.save("marks.png")
    assert accuracy(gausswire.teach("photo.png", "marks.png", classes=CLASSES)) > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--class=sky=1", "--class=cat=9"], "nothing has the label of the class cat, 9"),
        (["--class=sky=1", "--class=2"], "name every class or none"),
        (["--class=sky=1", "--class=sea=1"], "both have the label 1"),
        (["--class=none=1"], "pixels of no class"),
        (["--class==1"], "cannot name a class"),
        (["--class=sky=azurish"], "is not a label"),
        ([f"--class=c{n}={n}" for n in range(9)], "holds 8 classes, not 9"),
        (["--lighting=dim"], "steady"),
        ([], "say which are wanted with --class"),
    ],
)
def test_bad_classes_are_explained(fails, options, message):
    Image.fromarray(TRUTH).save("mask.png")
    assert message in fails("teach", "photo.png", "--mask", "mask.png", *options, "-o", "m.json")
    assert not Path("m.json").exists()


def test_train_names_its_class_and_says_what_else_it_accepts(run):
    Image.fromarray(TRUTH).save("mask.png")
    command, found = ["train", "photo.png", "--mask", "mask.png", "--class", "path=3"], {}
    for option in ("--accept=0.7", "--accept=0.9", "--lighting=steady", "--lighting=varied"):
        output = run(*command, option, "-o", "m.json")[1]
        is_path = gausswire.load("m.json").predict(PHOTO) == "path"
        found[option] = inside, outside = is_path[TRUTH == 3].mean(), is_path[TRUTH != 3].mean()
        assert f"{inside:.1%} of what the mask marks, and {outside:.1%} of the outside" in output
    assert [inside for inside, _ in found.values()][:2] == pytest.approx([0.7, 0.9], abs=0.02)
    assert sorted(outsides := [outside for _, outside in found.values()]) == outsides
    assert (
        np.mean(gausswire.load("m.json").predict(np.uint8(0.7 * PHOTO[TRUTH == 3])) == "path") > 0.9
    )
    assert json.loads(run("verify", "m.json", "--json")[1])["differing"] == 0
