"""What a model brings to a camera besides its terms: classes, a trigger and sensor settings."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..arithmetic.store import load_signature
from ..pipeline import delay, delay_valid, register
from ..spec import camera, records
from ..spec.config import CoreConfig
from .sensor_control import NEW_STEP

BANK_WORDS = 128


class ModelWords(wiring.Component):
    """Two banks of `spec.camera.model_words`: `bank` is read while a load writes `spare_bank`.

    `code` is the class of `mask`, `latency` cycles later. With `wants_word`, the word at
    `place` comes a cycle later instead.
    """

    load: stream.Interface
    bank: Signal
    spare_bank: Signal
    mask: Signal
    code: Signal
    wants_word: Signal
    place: Signal
    word: Signal
    sensor_step: stream.Interface

    latency = 2

    def __init__(self, config: CoreConfig) -> None:
        super().__init__(
            {
                "load": In(load_signature(config)),
                "bank": In(1),
                "spare_bank": In(1),
                "mask": In(8),
                "code": Out(camera.CLASS_BITS),
                "wants_word": In(1),
                "place": In(range(BANK_WORDS)),
                "word": Out(camera.WORD_BITS),
                "sensor_step": Out(stream.Signature(NEW_STEP, always_ready=True)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        attrs, bits = {"no_rw_check": "1", "ram_style": "block"}, camera.WORD_BITS
        m.submodules.memory = memory = Memory(
            shape=bits, depth=2 * BANK_WORDS, init=[], attrs=attrs
        )
        read, write = memory.read_port(), memory.write_port()

        # A record has two words, and stays on `load` for long enough to write both.
        is_ours = self.load.p.kind == records.Kind.EXTRA
        has_first = self.load.valid & is_ours
        has_second, written = delay_valid(m, has_first, 1), Signal(range(BANK_WORDS))
        with m.If(self.load.valid & ~is_ours):
            m.d.sync += written.eq(0)
        with m.Elif(write.en):
            m.d.sync += written.eq(written + 1)
        step, which_code = self.sensor_step, self.mask[:2]
        m.d.comb += [
            write.addr.eq(Cat(written, self.spare_bank)),
            write.data.eq(self.load.p.body.word_select(has_second, bits)),
            write.en.eq(has_first | has_second),
            step.payload.eq(Cat(write.data, written)),
            step.valid.eq(
                write.en
                & (written >> len(step.p.place) == camera.SENSOR_PLACE >> len(step.p.place))
            ),
            read.addr.eq(Cat(Mux(self.wants_word, self.place, self.mask[2:]), self.bank)),
            self.word.eq(read.data),
            self.code.eq(
                register(m, read.data.word_select(delay(m, which_code, 1), len(self.code)))
            ),
        ]
        return m
