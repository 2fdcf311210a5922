"""What a camera build sends unasked: its reports, and the rows of a snapshot."""

from collections.abc import Callable

from gausswire_hdl.spec.camera import REPORT_BYTES, CameraSettings
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.protocol import Opcode, Reply

from .link import Link, Stalled

SILENCE_SECONDS = 1.0
RGB565_BYTES = 2


class SerialCameraFeed:
    """`with_recovery` runs some work on the link, again after reconnecting if it stalls."""

    def __init__(self, link: Link, with_recovery: Callable[[Callable[[], None]], None]) -> None:
        self._link = link
        self._with_recovery = with_recovery

    def _next(self, opcode: Opcode, size: int) -> Reply | None:
        """The oldest message of this kind, or None after a second without one."""
        start, queue = self._link.now(), self._link.unasked
        while self._link.now() - start < SILENCE_SECONDS:
            for message in queue:
                if (message.opcode, len(message.body)) == (opcode, size):
                    queue.remove(message)
                    return message
            self._link.receive(wait=True)
        return None

    def _explain_silence(self) -> GausswireError:
        self._link.ask(Opcode.INFO)  # raises `Stalled` if it is the link that has failed
        return GausswireError(
            "the board answers, but its sensor sends no complete frames; "
            "check the sensor's power and wiring against docs/camera.md"
        )

    def next_report(self) -> Reply:
        found: list[Reply] = []

        def listen() -> None:
            if not (report := self._next(Opcode.REPORT, REPORT_BYTES)):
                raise self._explain_silence()
            found.append(report)

        self._with_recovery(listen)
        return found.pop()

    def snapshot_rows(self) -> list[bytes]:
        height, width = CameraSettings().snapshot_shape
        rows: dict[int, bytes] = {}

        def fetch() -> None:
            rows.clear()
            self._link.unasked.clear()
            self._link.ask(Opcode.SNAPSHOT)
            while height - 1 not in rows and (row := self._next(Opcode.ROW, RGB565_BYTES * width)):
                rows[row.sequence] = row.body
            if not rows:
                raise self._explain_silence()
            if list(rows) != list(range(height)):
                raise Stalled

        self._with_recovery(fetch)
        return list(rows.values())
