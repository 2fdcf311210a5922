import json
import struct
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import gausswire
from scenes import CLASSES, garden

PATCHES = np.uint8([[(200, 40, 30), (30, 180, 60)], [(20, 40, 220), (240, 240, 240)]])
CARD = PATCHES.repeat(24, axis=0).repeat(40, axis=1)
SCENE, TRUTH = garden(0)
MOVING = [np.roll(SCENE, 2 * step, axis=1) for step in range(6)]


@cache
def model():
    return gausswire.teach(SCENE, mask=TRUTH, classes=CLASSES)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model().save("m.json")


def encode(name, frames, codec="libx264", layout="yuv420p", matrix=None, full=False, prepare=None):
    """FFmpeg's own conversion makes the file, so that reading it checks ours."""
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, 10, {"crf": "12"} if "x26" in codec else {})
        settings = stream.codec_context
        settings.height, settings.width, settings.pix_fmt = *frames[0].shape[:2], layout
        colours = {"dst_color_range": 1 + full} if "yuv" in layout else {}
        if matrix:
            colours["dst_colorspace"], settings.colorspace = matrix
            settings.color_range = 1 + full
        if prepare:
            prepare(stream)
        for rgb in frames:
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            container.mux(stream.encode(frame.reformat(format=layout, **colours)))
        container.mux(stream.encode())
    return name


def middles(rgb):
    height, width, _ = rgb.shape
    return rgb[height // 4 :: height // 2 + 1, width // 4 :: width // 2 + 1].astype(int)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("untagged.mp4", {}),
        ("709.mp4", {"matrix": ("ITU709", 1)}),
        ("full.mkv", {"matrix": ("ITU709", 1), "full": True}),
        ("601.ts", {"matrix": ("ITU601", 6)}),
        ("deep.mp4", {"matrix": ("ITU709", 1), "layout": "yuv420p10le"}),
        ("deep-full.mkv", {"matrix": ("ITU709", 1), "layout": "yuv422p10le", "full": True}),
        ("422.mov", {"matrix": ("ITU709", 1), "layout": "yuv422p"}),
        ("mjpeg.avi", {"codec": "mjpeg", "layout": "yuvj420p", "full": True}),
        ("rgb.mkv", {"codec": "ffv1", "layout": "bgr0"}),
        ("odd.webm", {"codec": "libvpx-vp9"}),
    ],
)
def test_the_streams_own_matrix_and_range(name, settings):
    card = CARD[1:, 1:] if "odd" in name else CARD
    first, second = gausswire.read_video(encode(name, [card] * 2, **settings))
    assert (first.rgb.shape, first.time, second.time) == (card.shape, 0, pytest.approx(0.1))
    assert np.abs(middles(first.rgb) - PATCHES).max() <= 3
    with gausswire.open_device("cpu") as engine:
        engine.load(model())
        assert np.array_equal(engine.label_frame(first), engine.label(first.rgb))


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phones_rotation(quarters, mirrored):
    # The track header's matrix (ISO 14496-12) maps (x, y) to (ax + cy, bx + dy), in 16.16 bits.
    quarter, flip = np.array([[0, -1], [1, 0]]), np.diag([-1 if mirrored else 1, 1])
    (a, b), (c, d) = np.linalg.matrix_power(quarter, quarters) @ flip << 16
    data = bytearray(Path(encode("turned.mp4", [CARD])).read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    Path("turned.mp4").write_bytes(data)

    (frame,) = gausswire.read_video("turned.mp4")
    shown = np.rot90(CARD, quarters)[:, :: -1 if mirrored else 1]
    assert np.abs(middles(frame.rgb) - middles(shown)).max() <= 3
    assert gausswire.locate(model(), frame) == gausswire.locate(model(), frame.rgb)


def test_count_and_locate_are_the_same_on_every_device(run):
    encode("clip.mp4", MOVING, matrix=("ITU709", 1))
    for command in ("count", "locate"):
        outputs = [
            run(command, "m.json", "clip.mp4", "--json", "--device", d) for d in ("cpu", "sim")
        ]
        assert outputs[0][:2] == outputs[1][:2]
    lines = [json.loads(line) for line in outputs[0][1].splitlines()]
    assert [(line["frame"], line["time"]) for line in lines] == [(n, n / 10) for n in range(6)]
    balls = [next(b for b in line["blobs"] if b["class"] == "ball") for line in lines]
    assert np.diff([ball["centre"][0] for ball in balls]) == pytest.approx([2] * 5, abs=0.7)
    assert len(run("count", "m.json", "clip.mp4", "--csv")[1].splitlines()) == 7


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.webm"])
def test_segment_writes_a_video_that_looks_like_its_pictures(run, name):
    encode("clip.mp4", MOVING)
    for output in (name, name, "frames"):
        assert run("segment", "m.json", "clip.mp4", "--style", "photo", "-o", output)[0] == 0
    with av.open(name) as container:
        frames = list(container.decode(video=0))
        assert container.streams.video[0].guessed_rate == Fraction(10)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 10)
    last = np.asarray(Image.open("frames/000005.png"), int)
    assert np.abs(np.median(list(gausswire.read_video(name))[5].rgb - last, axis=(0, 1))).max() <= 2


def test_bad_videos_are_explained(run, fails, monkeypatch):
    def as_hdr(stream):
        stream.codec_context.color_trc = 18

    encode("hdr.mp4", [CARD], prepare=as_hdr)
    whole = Path(encode("clip.mp4", MOVING)).read_bytes()
    Path("cut.mp4").write_bytes(whole[: len(whole) // 2])
    Path("list.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    for name, message in (
        ("hdr.mp4", "is HDR (HLG)"),
        ("cut.mp4", "cut short"),
        ("list.mp4", "not a video"),
        ("missing.mp4", "No such file"),
    ):
        assert message in fails("count", "m.json", name)
        assert message in fails("segment", "m.json", name, "-o", "out.mp4")
    assert not Path("out.mp4").exists()
    assert "also an input" in fails("segment", "m.json", "clip.mp4", "-o", "clip.mp4")
    assert "end it in one of .mp4" in fails("segment", "m.json", "clip.mp4", "-o", "out.png")
    monkeypatch.setitem(sys.modules, "av", None)
    assert "[video]" in fails("locate", "m.json", "clip.mp4")
