"""The scale stage: centre, shift, round and saturate."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.fixed import EVEN, FLOOR, MODES, round_shift
from hdsim.model.scale import RangedScale, Scale

ELEMENT = np.int8
FAR = np.int32(256)  #: A value this large saturates at any width.
#: Raw values up to this wide, as those of the built-in encoders are, can be scaled in int32.
NARROW_BITS = 30


@kernel()
def _scaled(
    raw: np.ndarray, centre: np.ndarray, shift: np.ndarray, counted: np.ndarray, bits: int, mode: int
) -> tuple[np.ndarray, int]:
    """The specification shifts up by bits - 1 and then down. One net shift keeps every value in int32."""
    down, up = np.empty_like(centre), np.empty_like(centre)
    bias, out = np.empty_like(centre), np.empty(raw.shape, ELEMENT)
    for j in range(len(centre)):
        down[j], up[j] = max(shift[j] - bits + 1, 0), counted[j] << max(bits - 1 - shift[j], 0)
        bias[j] = (((mode != FLOOR) << down[j]) >> 1) - centre[j]
    low, high = np.int32(-(1 << (bits - 1))), np.int32((1 << (bits - 1)) - 1)
    clamped = 0
    for window in range(len(raw)):
        outside = np.int32(0)
        for j in range(raw.shape[1]):
            biased, by = np.add(raw[window, j], bias[j]), np.int32(down[j] & 31)
            coarse = np.right_shift(biased, by)
            if (
                mode == EVEN and by and np.left_shift(coarse, by) == biased
            ):  # a half, which has been rounded up
                coarse = np.bitwise_and(coarse, np.int32(~1))
            value = np.multiply(min(max(coarse, np.negative(FAR)), FAR), up[j])
            out[window, j] = kept = min(max(value, low), high)
            outside = np.add(outside, np.int32(kept != value))
        clamped += int(outside)
    return out, clamped


def apply(
    stage: Scale, raw: np.ndarray, centre: np.ndarray, shift: np.ndarray, erased: np.ndarray
) -> tuple[np.ndarray, int]:
    """The scaled values, with the columns `erased` zero, and how many were clamped."""
    counted = np.ones(len(centre), np.int32)
    counted[erased] = 0
    if stage.binary:
        return (2 * (raw >= centre).astype(ELEMENT) - 1) * counted.astype(ELEMENT), 0
    mode, full_scale = MODES[stage.rounding], stage.peak
    if stage.raw_bits <= NARROW_BITS:
        return _scaled(raw, centre, shift, counted, stage.bits, mode)
    wide = counted * round_shift((raw.astype(np.int64) - centre) * full_scale, shift.clip(max=62), mode)
    values = wide.clip(-full_scale, full_scale - 1)
    return values.astype(ELEMENT), int(np.count_nonzero(values != wide))


@kernel()
def _moments(raw: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each column's rounded mean over 2^k rows, and the sum of its distances from that."""
    sums, distances = np.zeros(raw.shape[1], np.int64), np.zeros(raw.shape[1], np.int64)
    for window in range(len(raw)):
        for j in range(len(sums)):
            sums[j] += raw[window, j]
    centre = ((sums + (1 << k >> 1)) >> k).astype(np.int32)
    for window in range(len(raw)):
        for j in range(len(sums)):
            distances[j] += abs(raw[window, j] - centre[j])
    return centre, distances


def measure(stage: RangedScale, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and shift of each column, from a power-of-two count of rows."""
    k = len(raw).bit_length() - 1
    assert len(raw) == 1 << k
    centre, distances = _moments(raw, k)
    spread = (stage.range * distances) >> k
    length = np.searchsorted(1 << np.arange(62), spread, side="right")
    return centre, np.minimum(length, stage.max_shift)
