"""What an exported test bench sends, and what it must get back."""

from dataclasses import replace

from numpy.typing import NDArray

from gausswire_hdl.spec import protocol
from gausswire_hdl.spec.classes import Classes
from gausswire_hdl.spec.config import CoreConfig
from gausswire_hdl.spec.constants import Constants
from gausswire_hdl.spec.rows import pack
from gausswire_hdl.spec.video import VideoOptions

WIDTH, HEIGHT = 16, 8
"""The frames are this small so that several fit in a short run."""
FRAMES_BEFORE_CHANGE = 2


def opposite(constants: Constants) -> Constants:
    """A second model that fits wherever this one does, and differs on every sample."""
    members = (replace(m, signs=-m.signs, threshold=-m.threshold - 1) for m in constants.members)
    return replace(constants, members=tuple(members))


def transfers(
    config: CoreConfig,
    options: VideoOptions,
    constants: Constants,
    classes: Classes,
    samples: NDArray,
) -> list[int]:
    """For each sample, `s_axis_tdata` with `m_axis_tdata` above it."""
    starts, fields = options.feature_starts(config.number), options.output_fields(config)
    sample_bits, masks = 8 * protocol.sample_bytes(config.number), constants.masks(samples)
    answers = zip(samples, masks, classes.of(masks), constants.sums(samples), strict=True)
    words = []
    for features, mask, class_place, sums in answers:
        sample = sum(int(value) << start for value, start in zip(features, starts, strict=True))
        parts = {"sample": sample, "class": class_place + 1, "mask": mask}
        parts |= {f"sum {member}": total for member, total in enumerate(sums)}
        output = pack((parts.get(name, 0) for name in fields), fields.values())
        words.append(sample | output << sample_bits)
    return words


def bench_vectors(
    config: CoreConfig,
    options: VideoOptions,
    constants: Constants,
    classes: Classes,
    samples: NDArray,
) -> str:
    """A line of hexadecimal for each transfer, with the start and end flags on top."""
    change = WIDTH * HEIGHT * FRAMES_BEFORE_CHANGE
    later = opposite(constants) if options.loadable else constants
    words = transfers(config, options, constants, classes, samples[:change])
    words += transfers(config, options, later, classes, samples[change:])
    bits = 8 * protocol.sample_bytes(config.number) + sum(options.output_fields(config).values())
    flagged = (
        pack([word, index % (WIDTH * HEIGHT) == 0, index % WIDTH == WIDTH - 1], [bits, 1, 1])
        for index, word in enumerate(words)
    )
    return "".join(f"{word:0{bits // 4 + 1}x}\n" for word in flagged)
