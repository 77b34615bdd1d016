"""The scale stage: centre, shift, round and saturate."""

import numpy as np
from numba import njit

from hdsim.core.config import Scale
from hdsim.golden.fixed import round_shift, saturate

ELEMENT = np.int8


@njit(cache=True, nogil=True)
def _scaled(
    raw: np.ndarray, centre: np.ndarray, shift: np.ndarray, counted: np.ndarray, bits: int, nearest: bool
) -> tuple[np.ndarray, int]:
    out = np.empty(raw.shape, ELEMENT)
    clamped = 0
    for window in range(len(raw)):
        for j in range(raw.shape[1]):
            value = round_shift((raw[window, j] - centre[j]) << (bits - 1), shift[j], nearest) & counted[j]
            out[window, j] = kept = saturate(value, bits)
            clamped += kept != value
    return out, clamped


def apply(
    stage: Scale, raw: np.ndarray, centre: np.ndarray, shift: np.ndarray, erased: np.ndarray
) -> tuple[np.ndarray, int]:
    """The scaled values, with the columns `erased` zero, and how many were clamped."""
    counted = np.full(len(centre), -1, np.int32)
    counted[erased] = 0
    return _scaled(raw, centre, shift, counted, stage.bits, stage.rounding == "nearest")


def measure(stage: Scale, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and shift of each column, from a power-of-two count of rows."""
    k = len(raw).bit_length() - 1
    assert len(raw) == 1 << k
    centre = ((raw.sum(axis=0, dtype=np.int64) + (1 << k >> 1)) >> k).astype(np.int32)
    spread = (stage.range * np.abs(raw - centre).sum(axis=0, dtype=np.int64)) >> k
    length = np.searchsorted(1 << np.arange(62), spread, side="right")
    return centre, np.minimum(length, stage.max_shift)
