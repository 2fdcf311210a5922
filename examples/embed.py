"""The classifier as an Amaranth component in your own design, here a chroma key."""

from amaranth import Module, Mux
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

import gausswire
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.video import VideoClassifier


class Keyer(wiring.Component):
    """An alpha level for each pixel: opaque where the model accepts its colour."""

    def __init__(self, constants):
        self.classifier = VideoClassifier(CoreConfig(members=len(constants.members)), constants)
        pixel = self.classifier.i.payload.shape()
        super().__init__({"i": In(stream.Signature(pixel)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform):
        m = Module()
        m.submodules.classifier = classifier = self.classifier
        wiring.connect(m, wiring.flipped(self.i), classifier.i)
        m.d.comb += [
            self.o.payload.eq(Mux(classifier.o.p.mask.any(), 255, 0)),
            self.o.valid.eq(classifier.o.valid),
            classifier.o.ready.eq(self.o.ready),
        ]
        return m


orange, blue = [224, 122, 31], [30, 60, 200]
keyer = Keyer(gausswire.ColorEnsemble().fit([orange]).model_.constants)


async def bench(ctx):
    ctx.set(keyer.o.ready, 1)
    for colour, expected in ((orange, 255), (blue, 0)):
        ctx.set(keyer.i.p.sample, colour)
        ctx.set(keyer.i.valid, 1)
        await ctx.tick().until(keyer.i.ready)
        ctx.set(keyer.i.valid, 0)
        (alpha,) = await ctx.tick().sample(keyer.o.payload).until(keyer.o.valid)
        print(colour, "→", alpha)
        assert alpha == expected


simulator = Simulator(keyer)
simulator.add_clock(1e-8)
simulator.add_testbench(bench)
simulator.run()
