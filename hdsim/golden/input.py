"""From the data's units to the core's integer samples."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.simd import BYTES, prefetch
from hdsim.model.design import Design
from hdsim.model.trained import InputScaling

#: Values are read in pieces, and asked of memory some way ahead, which doubles the rate at which they come.
PIECE, AHEAD = 256, 1024


@kernel()
def _samples(X: np.ndarray, offset: np.ndarray, gain: np.ndarray, bits: int) -> tuple[np.ndarray, int, bool]:
    out, size = np.empty(X.shape, np.int16), X.shape[1]
    low, high = np.float32(-(1 << (bits - 1))), np.float32((1 << (bits - 1)) - 1)
    clamped, broken = 0, 0
    for window in range(len(X)):
        for first in range(0, size, PIECE):
            for i in range(0, PIECE, BYTES // 4):
                prefetch(X, window * size + first + AHEAD + i)
            outside, infinite = np.int32(0), np.int32(0)
            for i in range(np.uint64(first), np.uint64(min(first + PIECE, size))):
                value = X[window, i]
                scaled = np.floor((value - offset[i]) * gain[i])
                kept = min(scaled if scaled > low else low, high)
                out[window, i] = np.int32(kept)
                outside = np.int32(outside + (kept != scaled))
                infinite = np.int32(infinite + (value - value != 0))
            clamped += int(outside)
            broken += int(infinite)
    return out, clamped, broken == 0


def quantize(design: Design, scaling: InputScaling, X: np.ndarray) -> tuple[np.ndarray, int, bool]:
    """The samples of float32 windows, how many were clamped, and whether all values were finite."""
    # One long loop over a window vectorises better than a short one over each channel.
    offset, gain = (values.repeat(design.samples) for values in scaling)
    samples, clamped, finite = _samples(X.reshape(len(X), -1), offset, gain, design.input_bits)
    return samples.reshape(X.shape), clamped, finite


def readings(design: Design, scaling: InputScaling, X: np.ndarray) -> np.ndarray:
    """What a deciding core takes for finite float32 windows, given the scaling of its port."""
    full_scale = 1 << (design.port_bits - 1)
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = np.floor((X - scaling.offset[:, None]) * scaling.gain[:, None])
    return np.fmin(np.fmax(scaled, -full_scale), full_scale - 1).astype(np.int32)
