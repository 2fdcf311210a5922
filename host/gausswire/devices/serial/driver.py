"""A board, real or virtual, as a device."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gausswire_hdl.spec import protocol, records
from gausswire_hdl.spec.constants import Constants, Masks, mask_type
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.protocol import Opcode, Reply, Status

from ...arrays import Samples
from ...parallel import spans
from ..device import CameraFeed, Counts, Device, LinkStatus
from .camera_feed import SerialCameraFeed
from .handshake import BAUD_RATES, greet, speed_up
from .link import PORT_ERRORS, Link, Stalled

REQUEST_BYTES = 3072
"""Large enough that a request's overhead is 0.3%, and small enough to send again cheaply."""
MAX_RECOVERIES = 6
MAX_SILENT_GREETINGS = 3
"""A blank board is reported soon. One that says anything at all gets every chance."""


class SerialDriver(Device):
    """`port` is an open pyserial port, which the driver owns from now on.

    Each request is answered on its own, with the checksum of the model that answered it. So after
    any fault the driver can start again, reload and repeat, and never counts a sample twice.
    A model with more members than the core takes several passes.
    """

    def __init__(self, port: Any, max_baud: int = BAUD_RATES[0]) -> None:
        super().__init__()
        self.port = port
        self.name = port.name or "the virtual board"
        self.max_baud = max_baud
        self._lock = threading.Lock()
        self._passes: list[tuple[Constants, int]] = []
        self._connected = False
        self.held_checksum: int | None = None
        """The checksum of the model that the board holds, if it holds one."""
        try:
            self.link = Link(port)
            self.reconnect()
        except BaseException:
            port.close()
            raise

    def close(self) -> None:
        super().close()
        with contextlib.suppress(OSError):
            self.port.close()

    def reconnect(self) -> None:
        self._connected = False
        self._retrying(lambda: None)

    def _connect(self) -> None:
        self.config, reply = greet(self.link)
        self.held_checksum = None if reply.status & Status.NO_MODEL else reply.checksum
        speed_up(self.link, self.config, self.max_baud)
        self._connected = True

    def _retrying(self, work: Callable[[], None], remaining: Callable[[], int] = lambda: 0) -> None:
        """Run `work` to its end, connecting again whenever it stalls, while that gains anything."""
        failures_in_a_row = 0
        while failures_in_a_row < (
            MAX_RECOVERIES if self.link.bytes_heard else MAX_SILENT_GREETINGS
        ):
            before, was_connected = remaining(), self._connected
            try:
                if not self._connected:
                    self._connect()
                    was_connected = True
                return work()
            except Stalled:
                failures_in_a_row = 1 if remaining() < before else failures_in_a_row + 1
                if was_connected and failures_in_a_row >= 2:
                    self.max_baud = self.port.baudrate - 1
                self._connected = False
            except PORT_ERRORS as error:
                self._connected = False
                raise GausswireError(
                    f"the link to {self.name} broke ({error}); check the cable and try again"
                ) from error
        raise GausswireError(self._diagnosis())

    def _diagnosis(self) -> str:
        if hasattr(self, "config"):
            return (
                f"{self.name} has stopped answering, or the line damages every frame; "
                "check the cable and the power, then run `gausswire doctor`"
            )
        if self.link.bytes_heard:
            return (
                f"something answers on {self.name}, but it is not a gausswire board; "
                "choose another port with --device, or try --device auto"
            )
        return (
            f"nothing answers on {self.name}; if the board is blank, run `gausswire build` and "
            "`gausswire flash`, and otherwise choose another port with --device"
        )

    def _send_model(self, constants: Constants, checksum: int) -> None:
        if self.held_checksum != checksum:
            if self.config.folded:
                raise GausswireError(
                    f"{self.name} has another model folded into its logic; use that model, or "
                    "run `gausswire build` and `gausswire flash` with this one"
                )
            self.held_checksum = None
            size = records.record_bytes(self.config)
            words = records.records(constants, self.config)
            reply = self.link.ask(Opcode.LOAD, b"".join(w.to_bytes(size, "little") for w in words))
            if reply.status != Status.OK or reply.checksum != checksum:
                raise Stalled
            if self.config.camera:  # answered once the colour table is full
                self.link.ask(Opcode.INFO)
            self.held_checksum = checksum

    def _load(self, constants: Constants) -> None:
        members = constants.members
        parts = [
            replace(constants, members=members[group])
            for group in spans(len(members), self.config.members)
        ]
        for part in parts:
            self.config.check_fits(part)
        with self._lock:
            self._passes = [(part, records.checksum(part)) for part in parts]
            self._retrying(lambda: self._send_model(*self._passes[0]))

    def link_status(self) -> LinkStatus:
        link = self.link
        return LinkStatus(
            self.config, self.port.baudrate, self.held_checksum, link.retries, link.now()
        )

    def camera_feed(self) -> CameraFeed:
        if not self.config.camera:
            return super().camera_feed()
        return SerialCameraFeed(self.link, self._with_recovery)

    def _with_recovery(self, work: Callable[[], None]) -> None:
        """Run `work` on the link. If it raises `Stalled`, reconnect, reload and run it again."""

        def with_model() -> None:
            if self._model:
                self._send_model(*self._passes[0])
            work()

        with self._lock:
            self._retrying(with_model)

    def _classify(
        self,
        opcode: Opcode,
        samples: Samples,
        constants: Constants,
        checksum: int,
        keep: Callable[[slice, bytes], None],
    ) -> None:
        """Send all the samples, and give `keep` each span with its reply's body, exactly once."""
        size = min(REQUEST_BYTES // protocol.sample_bytes(constants.number), protocol.MAX_SAMPLES)
        requests = spans(len(samples), size)
        jobs = deque(range(len(requests)))

        def body_of(job: int) -> bytes:
            return protocol.encode_samples(samples[requests[job]], constants.number)

        def is_sound(job: int, reply: Reply) -> bool:
            count = len(samples[requests[job]])
            masks = count if opcode == Opcode.LABEL else 0
            return (
                (reply.status, reply.checksum) == (Status.OK, checksum)
                and len(reply.body) == masks + protocol.COUNTERS.size
                and protocol.COUNTERS.unpack_from(reply.body, masks)[-1] == count
            )

        def work() -> None:
            self._send_model(constants, checksum)
            with contextlib.closing(self.link.exchange(opcode, jobs, body_of, is_sound)) as replies:
                for job, reply in replies:
                    keep(requests[job], reply.body)
                    self.progress(len(samples[requests[job]]))

        with self._lock:
            self._retrying(work, jobs.__len__)

    def _label(self, samples: Samples) -> Masks:
        masks = np.zeros(len(samples), mask_type(len(self.model.constants.members)))
        for index, part in enumerate(self._passes):

            def keep(span: slice, body: bytes, shift: int = index * self.config.members) -> None:
                found = np.frombuffer(body, np.uint8, span.stop - span.start)
                masks[span] |= found.astype(masks.dtype) << shift

            self._classify(Opcode.LABEL, samples, *part, keep)
        return masks

    def _count(self, samples: Samples) -> Counts:
        if len(self._passes) > 1:  # only masks can tell which samples every pass rejected
            return super()._count(samples)
        totals = np.zeros(protocol.MASK_BITS + 2, np.int64)

        def keep(span: slice, body: bytes) -> None:
            totals[:] += protocol.COUNTERS.unpack(body)

        self._classify(Opcode.COUNT, samples, *self._passes[0], keep)
        *accepted, rejected, pixels = totals.tolist()
        return Counts(pixels, accepted[: len(self.model.constants.members)], rejected)
