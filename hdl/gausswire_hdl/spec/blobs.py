"""Blobs: the 8-connected parts of each class, once speckle has been filtered out.

The filter gives a pixel the class that at least five of its 3 × 3 window have, and otherwise no
class. Beyond the picture's edge there is no class. For each class, that is a median filter.
"""

from typing import Any


def without_speckle(above: Any, level: Any, below: Any) -> Any:
    """A pixel's filtered class, from the three rows of its window.

    A class is a word with one bit set, so one bitwise count serves every class. The words may be
    integers, arrays or Amaranth values, and Numba compiles this as it stands.
    """

    def add(first: Any, second: Any, third: Any) -> tuple[Any, Any]:
        return first ^ second ^ third, first & second | third & (first ^ second)

    ones_above, twos_above = add(above[0], above[1], above[2])
    ones_level, twos_level = add(level[0], level[1], level[2])
    ones_below, twos_below = add(below[0], below[1], below[2])
    one, two = add(ones_above, ones_level, ones_below)
    another_two, four = add(twos_above, twos_level, twos_below)
    return four & (one | two | another_two) | one & two & another_two
