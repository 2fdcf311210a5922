"""Masks from the comparators themselves, in line with the video."""

from dataclasses import replace
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.memory import Memory

from ..ensemble import Ensemble
from ..pipeline import delay, delay_valid, register
from ..spec.camera import video_lanes
from ..spec.records import Kind
from .capture import EVENT
from .classifier import PixelClassifier
from .filler import widened
from .queue import Queue
from .table import LargeRam

PIXELS_WAITING = 192
"""The comparators fall behind during a line, and catch up between lines."""
EVENTS_WAITING = 512
RECORDS_KEPT = 512


class InLineClassifier(PixelClassifier):
    """A comparator for each member, with enough lanes for the largest model.

    A new model's records are kept until the frame ends, and are then played to the comparators.
    A frame that comes too fast for them is no longer `good`.
    """

    def keep_records(self, m: Module, load: stream.Interface) -> None:
        records = Memory(shape=self.load.payload.shape(), depth=RECORDS_KEPT, init=[])
        m.submodules.records = records
        read, write = records.read_port(), records.write_port()
        length, follows_start, is_playing = Signal.like(write.addr), Signal(), Signal()
        # Every load begins with a START and a threshold. The first word is always a START.
        begins_load = follows_start & (self.load.p.kind == Kind.THRESHOLD)
        m.d.comb += [
            write.addr.eq(Mux(begins_load, 1, length)),
            write.data.eq(self.load.payload),
            write.en.eq(self.load.valid & write.addr.any()),
            load.payload.eq(register(m, read.data)),
            load.valid.eq(delay_valid(m, is_playing, 2)),
        ]
        with m.If(self.load.valid):
            m.d.sync += [
                length.eq(write.addr + 1),
                follows_start.eq(self.load.p.kind == Kind.START),
            ]
        with m.If(self.swap):
            m.d.sync += [read.addr.eq(0), is_playing.eq(1)]
        with m.Elif(is_playing):
            m.d.sync += [read.addr.eq(read.addr + 1), is_playing.eq(read.addr + 1 != length)]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config = replace(self.config, lanes=video_lanes(self.config))
        m.submodules.ensemble = ensemble = Ensemble(config)
        m.submodules.pixels = pixels = SyncFIFOBuffered(width=16, depth=PIXELS_WAITING + 1)
        m.submodules.events = events = Queue(EVENT, EVENTS_WAITING)
        m.submodules.memory = memory = LargeRam()
        self.wait_for_swap(m, self.new_model)
        self.keep_records(m, ensemble.load)

        has_lost_pixels = Signal()
        with m.If(self.i.end):
            m.d.sync += has_lost_pixels.eq(0)
        with m.Elif(self.i.pixel & ~pixels.w_rdy):
            m.d.sync += has_lost_pixels.eq(1)
        event, was_given = events.o.payload, Signal(2)
        is_given = events.o.valid & (~event.pixel | ensemble.o.valid) & ~was_given.any()
        m.d.sync += [was_given.eq(was_given << 1 | is_given), memory.access.eq(self.access)]
        m.d.sync += [
            self.o.eq(event),
            self.o.pixel.eq(event.pixel & is_given),
            self.o.end.eq(event.end & is_given),
        ]
        m.d.comb += [
            pixels.w_data.eq(self.i.colour),
            pixels.w_en.eq(self.i.pixel),
            events.i.payload.eq(self.i),
            events.i.p.good.eq(self.i.good & ~has_lost_pixels),
            events.i.valid.eq(self.i.pixel & pixels.w_rdy | self.i.end),
            Value.cast(ensemble.i.payload).eq(widened(pixels.r_data)),
            ensemble.i.valid.eq(pixels.r_rdy),
            pixels.r_en.eq(ensemble.i.ready),
            events.o.ready.eq(is_given),
            ensemble.o.ready.eq(is_given & event.pixel),
            self.mask.eq(delay(m, ensemble.o.p.mask, 1 + self.latency)),
            self.stored.eq(delay(m, memory.data, self.latency - 1 - memory.latency)),
            self.has_memory.eq(1),
        ]
        return m
