"""From a reading to a device's integer. Exported C repeats these operations in this order.

Each function takes numbers or arrays, and Numba compiles it as it stands.
"""

from typing import Any

import numpy as np

UNBOUNDED = 1e100


def scaled(reading: Any, scale: Any, offset: Any, low: Any, high: Any) -> Any:
    bounded = np.minimum(np.maximum(reading, -UNBOUNDED), UNBOUNDED)
    return np.minimum(np.maximum(bounded * scale + offset, low), high)


def on_grid(feature: Any, centre: Any, step: float, half: float) -> Any:
    return np.rint(np.minimum(np.maximum((feature - centre) / step, -half), half - 1)) + half
