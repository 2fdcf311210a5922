"""Runs inside Icarus, under cocotb."""

import json
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource


def pauses(seed, longest=150):
    chance = random.Random(seed)
    while True:
        yield from [False] * chance.randint(1, 30) + [True] * min(
            chance.choice((0, 1, 3, 20, 150)), longest
        )


def stream_ends(dut):
    """A source and a sink, which both stall at random."""
    ends = [
        kind(AxiStreamBus.from_prefix(dut, name), dut.aclk, dut.aresetn, False, byte_lanes=1)
        for kind, name in ((AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis"))
    ]
    for seed, end in enumerate(ends):
        end.set_pause_generator(pauses(seed))
    return ends


def reports_of(dut):
    """A list that gains each frame's counts, from the ports."""
    reports = []

    async def collect():
        while True:
            await RisingEdge(dut.aclk)
            if dut.aresetn.value == 1 and dut.count_valid.value:
                accepted = int(dut.count_accepted.value)
                members = range(len(dut.count_accepted) // 32)
                reports.append(
                    {
                        "pixels": int(dut.count_pixels.value),
                        "accepted": [accepted >> 32 * member & 0xFFFFFFFF for member in members],
                        "rejected": int(dut.count_rejected.value),
                    }
                )

    cocotb.start_soon(collect())
    return reports


async def power_up(dut):
    dut.aresetn.value = 0
    cocotb.start_soon(Clock(dut.aclk, 10, "ns").start())
    await ClockCycles(dut.aclk, 3)
    dut.aresetn.value = 1


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def video(dut):
    job = json.loads(Path("job.json").read_text())
    (source, sink), counts = stream_ends(dut), reports_of(dut)
    await power_up(dut)
    for line in job["lines"]:
        await source.send(AxiStreamFrame(line["pixels"], tuser=line["starts"]))
    for line in job["lines"]:
        received = await sink.recv(compact=False)
        assert (list(received.tdata), received.tuser) == (line["masks"], line["starts"])
    await ClockCycles(dut.aclk, 5)
    assert counts == job["counts"]
