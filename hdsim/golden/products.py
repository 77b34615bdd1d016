"""Exact products of an int8 matrix with a stored one."""

from collections.abc import Callable

import numpy as np
from numba import njit

from hdsim.golden.simd import aligned_zeros, load, padded, pair_products, splat, store

TILE = 32
CACHE_BYTES = 1 << 19


@njit(cache=True, nogil=True)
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
                    low, high = load(tiles, at), load(tiles, at + TILE)
                    a, b = splat(four[0, pair]), splat(four[1, pair])
                    c, d = splat(four[2, pair]), splat(four[3, pair])
                    a0, a1 = a0 + pair_products(a, low), a1 + pair_products(a, high)
                    b0, b1 = b0 + pair_products(b, low), b1 + pair_products(b, high)
                    c0, c1 = c0 + pair_products(c, low), c1 + pair_products(c, high)
                    d0, d1 = d0 + pair_products(d, low), d1 + pair_products(d, high)
                for i, sums in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                    store(out, (first + row + i // 2) * width + tile * TILE + i % 2 * 16, sums)
    return out[:count]


def multiplier(matrix: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function that multiplies int8 rows by `matrix`, (depth, columns), whose values have up to 17 bits.

    If `matrix` is the one that fits int8, the rows may be int16 up to 256 in magnitude.
    """
    depth, columns = matrix.shape
    if np.abs(matrix).max() > 256:
        # Two digits in base 256 keep every sum within int32, at any depth that the limits allow.
        by_digits = multiplier(np.hstack([matrix >> 8, matrix & 255]))

        def multiply_wide(left: np.ndarray) -> np.ndarray:
            digits = by_digits(left).astype(np.int64)
            return (digits[:, :columns] << 8) + digits[:, columns:]

        return multiply_wide
    whole = np.zeros((padded(depth, 2), padded(columns, TILE)), np.int16)
    whole[:depth, :columns] = matrix
    arranged = whole.reshape(-1, 2, whole.shape[1] // TILE, TILE).transpose(2, 0, 3, 1)
    tiles = aligned_zeros(arranged.shape, np.int16)
    tiles[:] = arranged
    return lambda left: np.ascontiguousarray(_products(np.ascontiguousarray(left), tiles)[:, :columns])
