"""Seeded transfers through a bad cable, for the tests and for benchmarks/faults.py."""

import random
from collections import Counter
from unittest import mock

import numpy as np

from gausswire import GausswireError
from gausswire.devices.device import Counts
from gausswire.devices.serial import driver as serial_driver
from gausswire.devices.serial import link
from gausswire.devices.serial.handshake import BAUD_RATES
from gausswire_sim.faults import Faults, FaultyChip, HostKilled
from gausswire_sim.port import VirtualPort
from support import float_masks, photo, photo_model

PATIENCE_SECONDS = 60
TROUBLES = ("bytes", "noise", "deaf host", "baud error", "slow cable", "reset", "unplug", "kill")


class WatchedPort(VirtualPort):
    def _step(self):
        assert self.seconds < PATIENCE_SECONDS, "hung"
        super()._step()


def transfer(chip, seed):
    """Returns the trouble and how it ended. A wrong answer or a hang raises."""
    chance = random.Random(seed)
    trouble = TROUBLES[seed % len(TROUBLES)]
    model = photo_model(chance.choice(("flower", "china")), 2)
    start = chance.randrange(270_000)
    count = 6000 if trouble == "deaf host" and seed % 80 < 8 else chance.randint(1, 300)
    pixels = photo().reshape(-1, 3)[np.arange(start, start + 97 * count, 97) % 270_000]
    when = chance.randrange(500 + 3 * count)
    faults = Faults(byte_rate=10 ** chance.uniform(-3.3, -2.3) if trouble == "bytes" else 3e-4)
    max_baud = 12_000_000
    match trouble:
        case "baud error":
            faults.baud_error = chance.choice((-0.02, 0.02))
            max_baud = chance.choice((115_200, *BAUD_RATES))
            pixels = pixels[: max_baud // 5000]
        case "slow cable":
            faults.max_baud = chance.choice((1_000_000, 3_000_000, 6_000_000))
        case "reset":
            faults.reset_after = when
        case "unplug":
            faults.unplug_after = when
        case "kill":
            faults.kill_host_after = when
    cable = FaultyChip(chip, faults, seed)
    if trouble == "noise":
        cable.outward.queue += chance.randbytes(chance.randrange(60))
        cable.inward.queue += chance.randbytes(chance.randrange(600))

    def attempt():
        port = WatchedPort(cable)
        with serial_driver.SerialDriver(port, max_baud) as driver:
            driver.skips_repeats = chance.random() < 0.5
            driver.load(model)
            if trouble == "deaf host":
                pauses = iter([chance.uniform(0.01, 0.5)])
                driver.progress = lambda _: port.sleep(next(pauses, 0))
            expected = model.constants.masks(pixels)
            if chance.random() < 0.5:
                assert np.array_equal(driver.label(pixels), expected), f"wrong masks, seed {seed}"
            else:
                assert driver.count(pixels) == Counts.from_masks(expected, 2), f"seed {seed}"

    # Short requests put many frame boundaries in a short transfer.
    with (
        mock.patch.object(serial_driver, "REQUEST_BYTES", 3072 if count > 300 else 120),
        mock.patch.object(link.secrets, "randbelow", chance.randrange),  # so that a seed repeats
    ):
        try:
            try:
                attempt()
            except HostKilled:
                attempt()
        except GausswireError as error:
            assert trouble == "unplug", f"gave up on {trouble}, seed {seed}: {error}"
            assert "check the cable" in str(error)
            chip.power_on()
            return trouble, "clear error"
    return trouble, "right"


def run_trials(chip, seeds):
    """The chip is never reset between transfers, so each meets what the last one left."""
    return Counter(transfer(chip, seed) for seed in seeds)


def link_rate(chip, pixels, byte_rate):
    """Pixels a second of simulated time, and the bytes that were damaged."""
    cable = FaultyChip(chip, Faults(byte_rate, ("flip", "drop", "repeat")), 0)
    with serial_driver.SerialDriver(port := VirtualPort(cable)) as driver:
        driver.skips_repeats = False
        driver.load(photo_model())
        start = port.seconds
        masks = driver.label(pixels)
    assert np.array_equal(masks, float_masks(photo_model(), pixels))
    return len(pixels) / (port.seconds - start), cable.outward.damaged + cable.inward.damaged
