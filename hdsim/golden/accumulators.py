"""What the update rules do with rows of accumulators: add to them, view them and take dot products."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.fixed import EVEN, FLOOR
from hdsim.golden.simd import aligned_zeros, load, padded, pair_products, splat, total
from hdsim.model.config import STEP_BITS, VIEW_BITS, Config

#: An int32 lane holds the products of this many dimensions without overflow.
SAFE_DIMS = 4096
#: `dots` takes this many hypervectors at a time.
TOGETHER = 4


def view(config: Config, accumulators: np.ndarray) -> np.ndarray:
    return accumulators >> (config.accumulator_bits - VIEW_BITS)


def vector_rows(count: int, dim: int) -> np.ndarray:
    """Zeroed int16 rows, padded to whole vectors as `dot` and `dots` need them."""
    return aligned_zeros((count, padded(dim, 32)), np.int16)


@kernel(forceinline=True)
def add(row: np.ndarray, step: int, h: np.ndarray, bits: int, mode: int) -> int:
    """The specification's `add`, which returns how many accumulators it clamped.

    Steps have at most 23 bits, so every term fits int32. Numba's operators would widen it; ufuncs do not.
    """
    factor, half, clamped = np.int32(step), np.int32(((mode != FLOOR) << STEP_BITS) >> 1), np.int32(0)
    low, high = np.int32(-(1 << (bits - 1))), np.int32((1 << (bits - 1)) - 1)
    fraction = np.int32((1 << STEP_BITS) - 1)
    for j in range(len(row)):
        scaled = np.add(np.multiply(factor, np.int32(h[j])), half)
        if mode == EVEN and not np.bitwise_and(scaled, fraction):  # a half, which has been rounded up
            scaled = np.bitwise_and(scaled, np.int32(~(1 << STEP_BITS)))
        value = np.add(row[j], np.right_shift(scaled, np.int32(STEP_BITS)))
        row[j] = kept = min(max(value, low), high)
        clamped = np.add(clamped, np.int32(kept != value))
    return int(clamped)


@kernel(forceinline=True)
def copy_view(target: np.ndarray, row: np.ndarray, bits: int) -> None:
    for j in range(len(row)):
        target[j] = np.right_shift(row[j], np.int32((bits - VIEW_BITS) & 15))


@kernel(forceinline=True)
def dot(h: np.ndarray, views: np.ndarray) -> int:
    result = 0
    for start in range(0, len(h), SAFE_DIMS):
        sums = splat(np.int32(0))
        for j in range(start, min(len(h), start + SAFE_DIMS), 32):
            sums += pair_products(load(h, j), load(views, j))
        result += total(sums)
    return result


@kernel(forceinline=True)
def dots(out: np.ndarray, H: np.ndarray, views: np.ndarray, m: int, n: int) -> None:
    """out[:, (m, n)] = H @ views[(m, n)].T. Eight sums at once hide the latency of each."""
    width = H.shape[1]
    for start in range(0, width, SAFE_DIMS):
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(np.int32(0))
        for j in range(start, min(width, start + SAFE_DIMS), 32):
            first, second = load(views, m * width + j), load(views, n * width + j)
            a, b, c, d = load(H, j), load(H, width + j), load(H, 2 * width + j), load(H, 3 * width + j)
            a0, a1 = a0 + pair_products(a, first), a1 + pair_products(a, second)
            b0, b1 = b0 + pair_products(b, first), b1 + pair_products(b, second)
            c0, c1 = c0 + pair_products(c, first), c1 + pair_products(c, second)
            d0, d1 = d0 + pair_products(d, first), d1 + pair_products(d, second)
        firsts = total(a0), total(b0), total(c0), total(d0)
        seconds = total(a1), total(b1), total(c1), total(d1)
        for i in range(TOGETHER):
            earlier = (out[i, m], out[i, n]) if start else (0, 0)
            out[i, m], out[i, n] = earlier[0] + firsts[i], earlier[1] + seconds[i]


@kernel()
def all_dots(out: np.ndarray, H: np.ndarray, views: np.ndarray) -> None:
    """out = H @ views.T."""
    for m in range(0, len(views), 2):
        dots(out, H, views, m, min(m + 1, len(views) - 1))
