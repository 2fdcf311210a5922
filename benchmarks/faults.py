"""The long versions of the fault and kill tests."""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from common import table
from fault_trials import TROUBLES, link_rate, run_trials
from gausswire_boards.boards.icebreaker import BOARD
from gausswire_sim.pins import PinChip
from gausswire_sim.streams import ByteChip
from kill_trials import run_kills
from support import photo

parts = sys.argv[1:] or ["bytes", "pins", "rate", "kills"]
for name, make_chip, trials in (("bytes", ByteChip, 10_000), ("pins", PinChip.from_gateware, 200)):
    if name in parts:
        outcomes = run_trials(make_chip(BOARD.core), range(trials))
        table(
            [f"Trouble, at the {name}", "Right", "Clear error"],
            ((kind, outcomes[kind, "right"], outcomes[kind, "clear error"]) for kind in TROUBLES),
        )
if "rate" in parts:
    pixels = np.resize(photo(), (1_000_000, 3))
    (clean, _), (noisy, damaged) = (link_rate(ByteChip(BOARD.core), pixels, p) for p in (0, 1e-5))
    print(
        f"{damaged} bytes damaged: {noisy / 1e6:.3f} Mpx/s, {noisy / clean:.0%} of the clean rate"
    )
if "kills" in parts:
    with tempfile.TemporaryDirectory() as scratch:
        print(f"{run_kills(scratch, 200)} kills lost nothing")
