"""Listening to a camera build."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gausswire_hdl.spec.camera import (
    COUNT_BYTES,
    COUNTS,
    FrameFlags,
    from_rgb565,
)
from gausswire_hdl.spec.protocol import Reply, Status

from .device import Counts, Device


@dataclass(frozen=True)
class Frame:
    number: int
    """Counts every frame that the sensor ended, modulo 65,536."""
    counts: Counts | None
    """None if the frame was broken, or if there was no model to count it with."""
    problem: str | None
    triggered: bool
    model_checksum: int | None


def read_report(report: Reply) -> Frame:
    starts = range(0, COUNTS * COUNT_BYTES, COUNT_BYTES)
    *accepted, rejected, pixels = (
        int.from_bytes(report.body[start : start + COUNT_BYTES], "little") for start in starts
    )
    flags = FrameFlags(report.body[-1])
    checksum = None if report.status & Status.NO_MODEL else report.checksum
    problem = "no model" if checksum is None else None if flags & FrameFlags.GOOD else "broken"
    counts = None if problem else Counts(pixels, accepted, rejected)
    return Frame(report.sequence, counts, problem, FrameFlags.TRIGGERED in flags, checksum)


class Camera:
    """
    >>> with gausswire.open_device("auto") as board:
    ...     for frame in gausswire.Camera(board).frames():
    ...         print(frame.number, frame.counts)

    `board.load(model)` changes the model between two frames, and no report is lost meanwhile.
    """

    def __init__(self, board: Device) -> None:
        self._feed = board.camera_feed()

    def frames(self) -> Iterator[Frame]:
        """Every frame, as it ends. Raises `GausswireError` if the sensor or the link fails."""
        while True:
            yield read_report(self._feed.next_report())

    def snapshot(self) -> NDArray[np.uint8]:
        """Every fourth pixel of every fourth line of the next good frame."""
        return from_rgb565(
            np.stack([np.frombuffer(row, "<u2") for row in self._feed.snapshot_rows()])
        )
