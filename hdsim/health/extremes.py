"""The lowest and the highest reading of each channel in each window."""

from typing import NamedTuple, Self

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.core.threads import batches, in_threads


@kernel(inline="always")
def _ordered(bits: np.int32) -> np.int32:
    """Between a float's bits and an integer in the same order. Integer comparisons vectorise."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel()
def _extremes(bits: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    for window in range(len(bits)):
        for channel in range(bits.shape[1]):
            least = most = _ordered(bits[window, channel, 0])
            for t in range(bits.shape[2]):
                value = _ordered(bits[window, channel, t])
                least, most = min(least, value), max(most, value)
            low[window, channel], high[window, channel] = _ordered(least), _ordered(most)


class Extremes(NamedTuple):
    """Two float32 arrays of (windows, channels). A NaN among the readings shows in one of them."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        low, high = np.empty((2, *X.shape[:2]), np.int32)

        def fill(part: slice) -> None:
            with np.errstate(over="ignore"):
                _extremes(np.ascontiguousarray(X[part], np.float32).view(np.int32), low[part], high[part])

        in_threads(fill, batches(len(X), X[0].size))
        return cls(low.view(np.float32), high.view(np.float32))

    @property
    def swing(self) -> np.ndarray:
        return self.high - self.low
