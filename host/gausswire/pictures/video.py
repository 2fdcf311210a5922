"""Reading and writing encoded video, through PyAV."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from gausswire_hdl.files import FilePath, replacing
from gausswire_hdl.spec.errors import GausswireError

from ..arrays import Pixels
from .formats import VIDEO_WRITERS, suffix_of
from .picture import MAX_PIXELS, Turn, VideoFrame
from .ycbcr import ColourMatrix, YCbCr

BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)
LUMA_WEIGHTS = {
    **{1: BT709, 2: BT601, 4: (0.30, 0.11), 5: BT601, 6: BT601},
    **{7: (0.212, 0.087), 9: (0.2627, 0.0593)},
}
"""By the matrix's code in ITU-T H.273. FFmpeg writes BT.601 under 2, which means unspecified."""
RGB_MATRIX, BT709_CODE = 0, 1
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}
WIDE_PRIMARIES = {9: "BT.2020", 11: "DCI-P3", 12: "Display P3"}
STUDIO_RANGE, FULL_RANGE = 1, 2
CHROMA_SHIFTS = {"420p": (1, 1), "422p": (1, 0), "444p": (0, 0)}
DEFAULT_RATE = 25
TICK = Fraction(1, 90_000)
"""What MPEG counts time in."""

log = logging.getLogger("gausswire")


def pyav() -> Any:
    try:
        import av
    except ImportError:
        raise GausswireError(
            "video files need PyAV; install gausswire with its extra: pip install '.[video]'"
        ) from None
    return av


@contextmanager
def explaining(action: str, advice: str) -> Iterator[None]:
    try:
        yield
    except pyav().FFmpegError as error:
        raise GausswireError(f"cannot {action}: {error.strerror}; {advice}") from error


def turn_of(frame: Any) -> Turn:
    """From the display matrix, which maps (x, y) to (ax + cy, bx + dy)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return Turn()
    a, b, _, c, d, *_ = np.frombuffer(matrix, np.int32).tolist()
    return Turn(True, c < 0, b < 0) if abs(b) > abs(a) else Turn(False, a < 0, d < 0)


def colours_of(frame: Any) -> Pixels | YCbCr:
    layout = frame.format
    if layout.is_rgb or layout.has_palette or len(layout.components) < 3:
        return frame.to_ndarray(format="rgb24")
    # MJPEG's formats are full range by name. Some encoders leave the matrix's code at zero.
    is_full_range = frame.color_range == FULL_RANGE or layout.name.startswith("yuvj")
    matrix = ColourMatrix(*LUMA_WEIGHTS.get(frame.colorspace, BT601), is_full_range)
    if layout.name not in (f"{kind}{sizes}" for kind in ("yuv", "yuvj") for sizes in CHROMA_SHIFTS):
        is_halved = frame.planes[-1].height < frame.height
        same_range = FULL_RANGE if is_full_range else STUDIO_RANGE
        frame = frame.reformat(
            format="yuv420p" if is_halved else "yuv444p",
            src_color_range=same_range,
            dst_color_range=same_range,
        )
    luma, cb, cr = (
        np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size) for plane in frame.planes
    )
    shifts = CHROMA_SHIFTS[frame.format.name[-4:]]
    return YCbCr(luma, cb, cr, (frame.width, frame.height), shifts, matrix)


def check_stream(stream: Any, path: FilePath) -> None:
    codec = stream.codec_context
    if codec is None:
        raise GausswireError(f"cannot read {path}: PyAV lacks its codec; convert it to H.264")
    if codec.width * codec.height > MAX_PIXELS:
        raise GausswireError(f"{path} has frames of over {MAX_PIXELS:,} pixels; scale it down")
    if transfer := HDR_TRANSFERS.get(codec.color_trc):
        raise GausswireError(
            f"{path} is HDR ({transfer}), whose colours are not a picture's; export it as SDR, "
            "or turn HDR video off in the camera"
        )
    if codec.colorspace not in (RGB_MATRIX, *LUMA_WEIGHTS):
        raise GausswireError(f"{path} has a rare colour matrix; convert it to BT.709")
    if primaries := WIDE_PRIMARIES.get(codec.color_primaries):
        log.warning("%s has %s primaries, so its colours are read a little pale", path, primaries)


def read_video(path: FilePath) -> Iterator[VideoFrame]:
    """Each frame, upright and in its true colours. Needs the extra `[video]`.

    >>> for frame in gausswire.read_video("garden.mp4"):
    ...     print(frame.time, frame.rgb.shape, gausswire.locate(model, frame)[:1])

    Raises `GausswireError` if the file is damaged, or is HDR.
    """
    av, number = pyav(), -1
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise GausswireError(f"cannot read {path}: {error.strerror}; check the path") from error
    # A playlist could otherwise have FFmpeg open any file or address.
    with (
        file,
        explaining(f"read {path}", "it is damaged, cut short or not a video; copy it again"),
        av.open(file, options={"protocol_whitelist": "none"}) as container,
    ):
        if (stream := container.streams.best("video")) is None:
            raise GausswireError(f"{path} has no video in it; name another file")
        check_stream(stream, path)
        stream.codec_context.thread_type = "AUTO"
        rate, start, turn = stream.guessed_rate or DEFAULT_RATE, 0, Turn()
        for packet in container.demux(stream):
            frames = packet.decode()
            if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                log.warning("%s is damaged or cut short, so some frames may be wrong", path)
            for frame in frames:
                number += 1
                time = number / rate if frame.time is None else frame.time
                if number == 0:  # asking keeps a frame alive until garbage is next collected
                    start, turn = time, turn_of(frame)
                yield VideoFrame(colours_of(frame), turn, number, time - start, rate)
    if number < 0:
        raise GausswireError(f"{path} has no frames that can be decoded; copy it again")


def add_stream(container: Any, path: FilePath, first: VideoFrame, rgb: Pixels) -> Any:
    _, codec, options = VIDEO_WRITERS[suffix_of(path)]
    stream = container.add_stream(codec, Fraction(first.rate).limit_denominator(1001), options)
    settings = stream.codec_context
    settings.height, settings.width, _ = rgb.shape
    # Halved chroma is what every player takes, but it needs even sides.
    settings.pix_fmt = "yuv444p" if settings.width % 2 or settings.height % 2 else "yuv420p"
    settings.colorspace = settings.color_primaries = settings.color_trc = BT709_CODE
    settings.color_range, settings.thread_type = STUDIO_RANGE, "AUTO"
    settings.time_base = TICK
    return stream


def write_video(path: FilePath, drawn: Iterable[tuple[VideoFrame, Pixels]]) -> None:
    """Each picture, at the time of the frame that it was drawn for."""
    av, stream, last_tick = pyav(), None, -1
    converter = av.video.reformatter.VideoReformatter()
    with (
        replacing(path) as draft,
        explaining(f"write {path}", "check the free space, or try another kind, such as .mkv"),
        draft.open("wb") as file,
        av.open(file, "w", VIDEO_WRITERS[suffix_of(path)][0]) as container,
    ):
        for source, rgb in drawn:
            stream = stream or add_stream(container, path, source, rgb)
            settings = stream.codec_context
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(rgb, format="rgb24"),
                settings.width,
                settings.height,
                settings.pix_fmt,
                dst_colorspace="ITU709",
                dst_color_range=STUDIO_RANGE,
            )
            last_tick = max(round(source.time / TICK), last_tick + 1)
            frame.pts, frame.time_base = last_tick, TICK
            container.mux(stream.encode(frame))
        if stream:
            container.mux(stream.encode())
