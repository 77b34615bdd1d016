"""From the data's units to the core's integer samples."""

import numpy as np
from numba import njit

from hdsim.core.config import Config
from hdsim.core.model import InputScaling


@njit(cache=True, nogil=True)
def _samples(X: np.ndarray, offset: np.ndarray, gain: np.ndarray, bits: int) -> tuple[np.ndarray, int, bool]:
    out = np.empty(X.shape, np.int16)
    low, high = np.float32(-(1 << (bits - 1))), np.float32((1 << (bits - 1)) - 1)
    clamped, broken = 0, 0
    for window in range(len(X)):
        values, samples = X[window].reshape(-1), out[window].reshape(-1)
        outside, infinite = np.int32(0), np.int32(0)
        for i in range(len(values)):
            scaled = np.floor((values[i] - offset[i]) * gain[i])
            kept = min(scaled if scaled > low else low, high)
            samples[i] = np.int32(kept)
            outside = np.int32(outside + (kept != scaled))
            infinite = np.int32(infinite + (values[i] - values[i] != 0))
        clamped += int(outside)
        broken += int(infinite)
    return out, clamped, broken == 0


def quantize(config: Config, scaling: InputScaling, X: np.ndarray) -> tuple[np.ndarray, int, bool]:
    """The samples of float32 windows, how many were clamped, and whether all values were finite."""
    # One long loop over a window vectorises better than a short one over each channel.
    offset, gain = (np.repeat(values, config.samples) for values in scaling)
    return _samples(X, offset, gain, config.input_bits)
