"""A model as the records that fill a core's memories."""

import zlib
from collections.abc import Sequence
from enum import IntEnum

from .camera import WORD_BITS, model_words
from .config import CoreConfig
from .constants import Constants, Tracking
from .rows import RowLayout, pack, scale_bits, term_rows, threshold_rows

KIND_BITS = 2
CHECKSUM_BITS = 32


class Kind(IntEnum):
    """The first field of a record."""

    START = 0  # body: the model's checksum; the next record goes to the start of its memory
    TERM = 1  # body: the next comparator's row, as in `spec.rows`
    THRESHOLD = 2  # body: the next comparator's threshold, in two's complement
    EXTRA = 3  # body: for what is around the ensemble, such as two of `spec.camera.model_words`


def body_bits(config: CoreConfig) -> int:
    return max(RowLayout(config).width, config.sum_bits, CHECKSUM_BITS)


def record_fields(config: CoreConfig) -> dict[str, int]:
    """Names and widths, from the lowest bit. After `ends_word` comes the first comparator again."""
    return {"kind": KIND_BITS, "ends_word": 1, "body": body_bits(config)}


def record_bytes(config: CoreConfig) -> int:
    return -(-sum(record_fields(config).values()) // 8)


def checksum(constants: Constants) -> int:
    """What a core reports while it holds these constants, however it arranges them."""
    number, numbers = constants.number, []
    widths = (number.features * number.feature_bits, number.bias_bits, scale_bits(number), 1, 1)
    for member in constants.members:
        for term, vector in enumerate(member.vectors):
            fields = (
                pack(vector, [number.feature_bits] * number.features),
                member.biases[term],
                number.max_shift - member.shift,
                member.signs[term] < 0,
                term == len(member) - 1,
            )
            numbers.append(pack(fields, widths))
    numbers += [*(member.threshold for member in constants.members), *constants.weights]
    if constants.tracking != Tracking():
        numbers += constants.tracking
    return zlib.crc32(" ".join(map(str, numbers)).encode())


def word_records(kind: Kind, words: list[tuple[int, ...]]) -> list[tuple[Kind, bool, int]]:
    return [
        (kind, column == len(word) - 1, body) for word in words for column, body in enumerate(word)
    ]


def records(
    constants: Constants, config: CoreConfig, *, with_terms: bool = True, extras: Sequence[int] = ()
) -> list[int]:
    """Without its terms, for a core whose term memory holds them already."""
    config.check_fits(constants)
    start = Kind.START, False, checksum(constants)
    fields = [start, *word_records(Kind.THRESHOLD, threshold_rows(constants, config))]
    if config.camera:
        halves = model_words(constants)
        extras = [
            pack(pair, [WORD_BITS] * 2) for pair in zip(halves[::2], halves[1::2], strict=True)
        ]
    fields += ((Kind.EXTRA, False, body) for body in extras)
    if with_terms:
        # A comparator with no member needs no rows, and a shorter load survives a noisier line.
        words = [word[: len(constants.members)] for word in term_rows(constants, config)]
        fields += [start, *word_records(Kind.TERM, words)]
    return [pack(record, record_fields(config).values()) for record in fields]


def load_body(constants: Constants, config: CoreConfig, *, with_terms: bool = True) -> bytes:
    words = records(constants, config, with_terms=with_terms)
    return b"".join(word.to_bytes(record_bytes(config), "little") for word in words)
