"""The loadable core in an Amaranth system: video through it, and a ROM that changes its model.

A processor would do the ROM's job with the exported C driver, on the same bus.
"""

from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

import gausswire
from gausswire_hdl.axi.control import LoadableClassifier
from gausswire_hdl.axi.lite import AXI_LITE
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.registers import model_image, register_map
from gausswire_hdl.spec.video import VideoOptions

ORANGE, BLUE, GREY = [224, 122, 31], [30, 60, 200], [128, 128, 128]
LINE = [ORANGE, BLUE, BLUE, ORANGE, [0, 0, 0]]
CONFIG = CoreConfig(members=1, terms=4)
REGISTERS = {register.name: register for register in register_map(CONFIG.members)}


class Script(wiring.Component):
    """Makes these register writes, one after another, while `go` is set."""

    def __init__(self, writes):
        self.writes = [
            Cat(Const(value, 32), Const(REGISTERS[name].offset)) for name, value in writes
        ]
        super().__init__({"go": In(1), "bus": Out(AXI_LITE)})

    def elaborate(self, platform):
        m, bus, step = Module(), self.bus, Signal(range(len(self.writes) + 1))
        has_more = self.go & (step < len(self.writes))
        m.d.comb += [
            Cat(bus.wdata, bus.awaddr).eq(Array(self.writes)[step]),
            Cat(bus.awvalid, bus.wvalid).eq(has_more.replicate(2)),
            Cat(bus.wstrb, bus.bready).eq(-1),
        ]
        m.d.sync += step.eq(step + bus.wready)  # this core takes an address and its data together
        return m


class ColourPop(wiring.Component):
    """Greys out every pixel that has no class. `button` changes from one model to the other."""

    def __init__(self, first, second):
        options = VideoOptions(loadable=True, passes_video=True)
        self.core = LoadableClassifier(CONFIG, first.constants, first.classes, options)
        words = model_image(second.constants, second.classes, CONFIG)
        begin, commit = (1 << REGISTERS["command"].starts[name] for name in ("begin", "commit"))
        writes = [("model_word", word) for word in words]
        self.script = Script([("command", begin), *writes, ("command", commit)])
        pixels = stream.Signature(self.core.i.payload.shape())
        super().__init__({"i": In(pixels), "o": Out(pixels), "button": In(1)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = core = self.core
        m.submodules.script = script = self.script
        wiring.connect(m, wiring.flipped(self.i), core.i)
        wiring.connect(m, script.bus, core.bus)
        grey = Cat(Const(level, 8) for level in GREY)
        m.d.comb += [
            script.go.eq(self.button),
            self.o.p.sample.eq(Mux(core.o.p.class_number, core.o.p.sample, grey)),
            self.o.p.start.eq(core.o.p.start),
            self.o.p.end.eq(core.o.p.end),
            self.o.valid.eq(core.o.valid),
            core.o.ready.eq(self.o.ready),
        ]
        return m


system = ColourPop(*(gausswire.ColorEnsemble().fit([colour]).model_ for colour in (ORANGE, BLUE)))


async def bench(ctx):
    ctx.set(system.o.ready, 1)
    for kept in (ORANGE, BLUE):
        shown = []
        for column, colour in enumerate(LINE):
            pixel = {"sample": colour, "start": column == 0, "end": column == len(LINE) - 1}
            ctx.set(system.i.payload, pixel)
            ctx.set(system.i.valid, 1)
            await ctx.tick().until(system.i.ready)
            ctx.set(system.i.valid, 0)
            (sample,) = await ctx.tick().sample(system.o.p.sample).until(system.o.valid)
            shown.append(list(sample))
        print(shown)
        assert shown == [colour if colour == kept else GREY for colour in LINE]
        ctx.set(system.button, 1)
        await ctx.tick().repeat(100)


simulator = Simulator(system)
simulator.add_clock(1e-8)
simulator.add_testbench(bench)
simulator.run()
