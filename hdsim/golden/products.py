"""Exact products of an int8 matrix with a stored one."""

from collections.abc import Callable

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.core.threads import batches, in_threads
from hdsim.golden.simd import aligned_empty, load_int16, padded, pair_products, splat, store

TILE = 32
CACHE_BYTES = 1 << 19


@kernel()
def _products(left: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """Four rows against 32 columns at a time, which keeps eight sums in registers."""
    count, depth = left.shape
    pairs, width = tiles.shape[1], len(tiles) * TILE
    out = np.empty((count + 3, width), np.int32)
    # A stored matrix too large for the cache is read once for many rows.
    rows = 4 if tiles.nbytes <= CACHE_BYTES else 64
    block = np.zeros((min(rows, count + 3), 2 * pairs), np.int16)
    paired = block.view(np.int32)
    for first in range(0, count, rows):
        taken = min(rows, count - first)
        for row in range(taken):
            for i in range(depth):
                block[row, i] = left[first + row, i]
        for tile in range(len(tiles)):
            for row in range(0, taken, 4):
                four = paired[row : row + 4]
                a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(np.int32(0))
                for pair in range(pairs):
                    at = (tile * pairs + pair) * 2 * TILE
                    low, high = load_int16(tiles, at), load_int16(tiles, at + TILE)
                    a, b = splat(four[0, pair]), splat(four[1, pair])
                    c, d = splat(four[2, pair]), splat(four[3, pair])
                    a0, a1 = a0 + pair_products(a, low), a1 + pair_products(a, high)
                    b0, b1 = b0 + pair_products(b, low), b1 + pair_products(b, high)
                    c0, c1 = c0 + pair_products(c, low), c1 + pair_products(c, high)
                    d0, d1 = d0 + pair_products(d, low), d1 + pair_products(d, high)
                for i, sums in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                    store(out, (first + row + i // 2) * width + tile * TILE + i % 2 * 16, sums)
    return out[:count]


@kernel()
def _arrange(tiles: np.ndarray, columns: np.ndarray, first: int) -> None:
    """Put columns in their tiles, each two neighbouring values of a column side by side."""
    for k in range(len(columns)):
        tile, place = divmod(np.uint64(first + k), np.uint64(TILE))
        for i in range(columns.shape[1]):
            tiles[tile, np.uint64(i >> 1), place, np.uint64(i & 1)] = columns[k, i]


def multiplier(matrix: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function that multiplies int8 rows by `matrix`, (depth, columns), whose values have up to 17 bits.

    If `matrix` is the one that fits int8, the rows may be int16 up to 256 in magnitude.
    """
    depth, columns = matrix.shape
    if matrix.dtype != np.int8 and np.abs(matrix).max() > 256:
        # Two digits in base 256 keep every sum within int32, at any depth that the limits allow.
        wide = np.flatnonzero(np.abs(matrix).max(axis=0) > 256)
        digits = np.hstack([matrix, matrix[:, wide] >> 8])
        digits[:, wide] &= 255
        by_digits = multiplier(digits)

        def multiply_wide(left: np.ndarray) -> np.ndarray:
            sums = by_digits(left).astype(np.int64)
            sums[:, wide] += sums[:, columns:] << 8
            return sums[:, :columns]

        return multiply_wide
    shape = padded(columns, TILE) // TILE, padded(depth, 2) // 2, TILE, 2
    tiles = aligned_empty(shape, np.int8 if matrix.dtype == np.int8 else np.int16)
    tiles[-1], tiles[:, -1] = 0, 0
    by_column = np.ascontiguousarray(matrix.T)
    in_threads(lambda part: _arrange(tiles, by_column[part], part.start), batches(columns, depth))
    return lambda left: np.ascontiguousarray(_products(np.ascontiguousarray(left), tiles)[:, :columns])
