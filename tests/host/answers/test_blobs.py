import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import gausswire
from gausswire.answers.blobs import find_blobs, smoothed
from gausswire.blobs import Blob
from gausswire_hdl.spec.classes import Classes
from scenes import CLASSES, garden

NAMES = list("abcdefghij")


def scipy_blobs(classes, names):
    """Shares no code with the product."""
    blobs = []
    for place, name in enumerate(names):
        filtered = ndimage.median_filter(np.uint8(classes == place), 3, mode="constant")
        parts, count = ndimage.label(filtered, np.ones((3, 3)))
        for number, (rows, columns) in zip(range(count), ndimage.find_objects(parts), strict=True):
            y, x = np.nonzero(parts == number + 1)
            box = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
            centre = float(x.mean().round(3)), float(y.mean().round(3))
            blobs.append(((-len(x), y.min(), x.min(), place), Blob(name, len(x), centre, box)))
    return [blob for _, blob in sorted(blobs)]


@settings(max_examples=200)
@given(
    shape=st.tuples(st.integers(1, 40), st.integers(1, 70)),
    count=st.sampled_from([1, 2, 8, 10]),
    grain=st.sampled_from([0, 0.6, 1, 3]),
    seed=st.integers(0, 1000),
    is_transparent=st.booleans(),
)
def test_blobs_are_scipys(shape, count, grain, seed, is_transparent):
    random, names = np.random.default_rng(seed), NAMES[:count]
    fields = ndimage.gaussian_filter(random.random((count + 1, *shape)), grain, axes=(1, 2))
    truth = fields.argmax(axis=0) - 1
    masks = (1 << truth + 1 >> 1).astype(np.uint8 if count <= 8 else np.uint16)
    visible = random.random(shape) < 0.9 if is_transparent else None
    truth = truth if visible is None else np.where(visible, truth, -1)
    classes = Classes.named(names, range(count))
    assert find_blobs(masks, classes, names, visible) == scipy_blobs(truth, names)
    for place in range(count):
        median = ndimage.median_filter(np.uint8(truth == place), 3, mode="constant")
        assert np.array_equal(smoothed(masks, classes, visible) == place, median)


def test_locate_is_the_same_on_every_device():
    rgb, truth = garden(1, texture=25)
    model = gausswire.teach(rgb, mask=truth, classes=CLASSES)
    places = np.argmax(model.predict(rgb)[..., None] == ["none", *CLASSES], axis=2) - 1
    blobs = gausswire.locate(model, rgb)
    assert blobs == gausswire.locate(model, rgb, device="sim") == scipy_blobs(places, CLASSES)
    assert (
        gausswire.locate(model, rgb, min_area=50) == [b for b in blobs if b.pixels >= 50] != blobs
    )
    ball = next(blob for blob in blobs if blob.class_name == "ball")
    assert ball.centre == pytest.approx(ndimage.center_of_mass(truth == 4)[::-1], abs=2)
