"""The speckle filter and the blobs of `spec.blobs`, for all classes in one pass each."""

from collections.abc import Sequence

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gausswire_hdl.spec.blobs import count_three, is_majority
from gausswire_hdl.spec.classes import NO_CLASS, Classes
from gausswire_hdl.spec.constants import Masks, mask_type
from gausswire_hdl.spec.number import Integers

from ..arrays import ClassMap
from ..blobs import BOTTOM, CLASS, LEFT, PIXELS, RIGHT, SUM_X, SUM_Y, TOP, Blob, as_blobs
from ..jit import kernel

OneHot = NDArray[np.unsignedinteger]
"""Each pixel's class as a word with that bit set, or 0 for no class."""

register_jitable(count_three)
register_jitable(is_majority)


@kernel()
def _filter(codes: NDArray[np.uint8], word_of_code: OneHot, filtered: OneHot) -> int:
    """`filtered` has a spare column, which stays 0. Returns a bound on the runs in it."""
    height, width = codes.shape
    rows = np.zeros((3, width + 2), filtered.dtype)  # the last three, with a margin on each side
    changes = 0
    for y in range(height + 1):
        above, level, below = rows[(y + 1) % 3], rows[(y + 2) % 3], rows[y % 3]
        if y < height:
            line = codes[y]
            for x in range(width):
                below[x + 1] = word_of_code[line[x]]
        else:
            for x in range(width):
                below[x + 1] = 0
        if y > 0:
            result = filtered[y - 1]
            for x in range(width):
                result[x] = is_majority(
                    count_three(above[x], above[x + 1], above[x + 2]),
                    count_three(level[x], level[x + 1], level[x + 2]),
                    count_three(below[x], below[x + 1], below[x + 2]),
                )
            for x in range(width):
                changes += result[x] != result[x + 1]
    return changes


@kernel()
def _label(filtered: OneHot, blobs: Integers, parents: NDArray[np.int32]) -> int:
    """Join each run to those that it touches in the row above. Returns the rows of `blobs` used.

    A blob that has been merged into another is left with no pixels.
    """
    height, width = filtered.shape[0], filtered.shape[1] - 1
    starts, owners = np.zeros((2, width + 2), np.int32), np.zeros((2, width + 2), np.int32)
    differs = np.zeros((width + 8) // 8 * 8, np.uint8)
    eight_differ = differs.view(np.uint64)
    count, starts[1, 1] = 0, width  # above the first row is one run of no class
    for y in range(height):
        line, line_above = filtered[y], filtered[max(y - 1, 0)]
        here, above = starts[y % 2], starts[1 - y % 2]
        owner_here, owner_above = owners[y % 2], owners[1 - y % 2]
        # Runs are long, so their ends are sought eight pixels at a time.
        for x in range(width):
            differs[x] = line[x] != line[x + 1]
        differs[width - 1], runs = 1, 0
        for group in range(len(eight_differ)):
            if eight_differ[group]:
                for x in range(8 * group, 8 * group + 8):
                    here[runs + 1] = x + 1
                    runs += differs[x]

        first_above = 0
        for run in range(runs):
            start, end, word = here[run], here[run + 1], line[here[run]]
            if word == 0:
                continue
            # The row above ends at `width`, so neither walk along it can overrun.
            while above[first_above + 1] < start:
                first_above += 1
            blob, other = count, first_above
            while above[other] <= min(end, width - 1):
                if line_above[above[other]] == word and y > 0:
                    touched = owner_above[other]
                    while parents[touched] != touched:
                        parents[touched] = parents[parents[touched]]
                        touched = parents[touched]
                    parents[max(blob, touched)] = min(blob, touched)
                    blob = min(blob, touched)
                other += 1
            if blob == count:
                parents[blob], count = blob, count + 1
                for column in range(LEFT):
                    blobs[blob, column] = 0
                blobs[blob, CLASS], blobs[blob, TOP] = word, y
                blobs[blob, LEFT], blobs[blob, RIGHT] = start, end
            owner_here[run], length = blob, np.int64(end - start)
            blobs[blob, PIXELS] += length
            blobs[blob, SUM_X] += length * (start + end - 1) >> 1
            blobs[blob, SUM_Y] += length * y
            blobs[blob, LEFT] = min(blobs[blob, LEFT], start)
            blobs[blob, RIGHT], blobs[blob, BOTTOM] = max(blobs[blob, RIGHT], end), y + 1

    # A parent is older than its child, so its TOP is right already.
    for blob in range(count - 1, 0, -1):
        if parents[blob] != blob:
            part, whole = blobs[blob], blobs[parents[blob]]
            for column in range(PIXELS, LEFT):
                whole[column] += part[column]
            for column in range(RIGHT, BOTTOM + 1):
                whole[column] = max(whole[column], part[column])
            whole[LEFT], part[PIXELS] = min(whole[LEFT], part[LEFT]), 0
    return count


def filtered_words(
    masks: Masks, classes: Classes, visible: NDArray[np.bool_] | None
) -> tuple[OneHot, int]:
    """With a spare last column, and a bound on the number of runs."""
    if masks.dtype == np.uint8 and visible is None:
        codes, class_of_code = masks, classes.of_octets
    else:
        found = classes.of(masks) if visible is None else np.where(visible, classes.of(masks), -1)
        codes, class_of_code = (found - NO_CLASS).view(np.uint8), np.arange(256) + NO_CLASS
    words = np.where(class_of_code == NO_CLASS, 0, 1 << class_of_code.clip(0, 15).astype(int))
    filtered = np.empty((len(codes), codes.shape[1] + 1), mask_type(len(classes.names)))
    filtered[:, -1] = 0
    return filtered, _filter(np.ascontiguousarray(codes), words.astype(filtered.dtype), filtered)


def place_of(words: NDArray[np.integer]) -> ClassMap:
    """The place of each word's one set bit, or `NO_CLASS`."""
    return (np.bitwise_count(words - 1).view(np.int8) + 1) * (words != 0) + NO_CLASS


def smoothed(masks: Masks, classes: Classes, visible: NDArray[np.bool_] | None) -> ClassMap:
    return place_of(filtered_words(masks, classes, visible)[0][:, :-1])


def find_blobs(
    masks: Masks,
    classes: Classes,
    names: Sequence[str],
    visible: NDArray[np.bool_] | None = None,
    min_area: int = 1,
) -> list[Blob]:
    filtered, runs = filtered_words(masks, classes, visible)
    table = np.empty((runs, BOTTOM + 1), np.int64)
    table = table[: _label(filtered, table, np.empty(runs + 1, np.int32))]
    table = table[table[:, PIXELS] >= max(min_area, 1)]
    table[:, CLASS] = place_of(table[:, CLASS])
    return as_blobs(table, names)
