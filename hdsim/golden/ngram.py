"""The ngram encoder on bits packed along time, with one window in each of 16 lanes.

For each channel, a table holds the positions at which sample i of the n-gram is below each level. A
dimension's products are then the XOR of n rows of that table, and their sum is a population count.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba import njit

from hdsim.core.arithmetic import BaseEncoder
from hdsim.core.encoders.ngram import Ngram
from hdsim.golden.simd import aligned_zeros, load, popcount, splat, store

LANES = 16
WORDS = 4  #: The table covers this many 32-bit words of positions at a time.
SPAN = 32 * WORDS


@njit(cache=True, nogil=True, inline="always")
def _fill_table(table: np.ndarray, below: np.ndarray, levels: np.ndarray, channel: int, start: int) -> None:
    """table[i, l] marks the positions t, from `start`, where levels[channel, t + i] < l."""
    n, samples = len(table), levels.shape[2]
    below[:] = 0
    for t in range(min(SPAN + n - 1, samples - start)):
        word, bit = np.uint64(t >> 5), np.uint32(1 << (t & 31))
        for lane in range(len(levels)):
            below[np.uint64(levels[lane, channel, np.uint64(start + t)] + 1), word, lane] |= bit
    row = (WORDS + 1) * LANES
    for at in range(row, below.size, LANES):
        store(below, at, load(below, at) ^ load(below, at - row))
    for word in range(WORDS):
        valid = splat(np.uint32((1 << min(32, max(0, samples - n + 1 - start - 32 * word))) - 1))
        for i in range(n):
            down, up, one = splat(np.uint32(i)), splat(np.uint32(31 - i)), splat(np.uint32(1))
            for level in range(table.shape[1]):
                at = level * row + word * LANES
                shifted = (load(below, at) >> down) ^ (load(below, at + LANES) << up << one)
                store(table, ((i * table.shape[1] + level) * WORDS + word) * LANES, shifted & valid)


@njit(cache=True, nogil=True, inline="always")
def _add_counts(
    sums: np.ndarray, table: np.ndarray, places: np.ndarray, signs: np.ndarray, gram: tuple
) -> None:
    """Add each dimension's signed count of negative products. `gram` has n items, to unroll over."""
    for j in range(len(signs)):
        count = splat(np.uint32(0))
        for word in range(WORDS):
            negative = splat(np.uint32(0))
            for i in range(len(gram)):
                negative ^= load(table, places[j, i] + word * LANES)
            count += popcount(negative)
        store(sums, j * LANES, load(sums, j * LANES) + count * splat(signs[j]))


@njit(cache=True, nogil=True)
def _raw(
    levels: np.ndarray, places: np.ndarray, signs: np.ndarray, most: np.ndarray, gram: tuple, scratch: tuple
) -> np.ndarray:
    table, below, sums = scratch
    windows, channels, samples = levels.shape
    raw = np.empty((windows, len(places)), np.int32)
    for first in range(0, windows, LANES):
        group = levels[first : first + LANES]
        sums[:] = 0
        for channel in range(channels):
            for start in range(0, samples - len(gram) + 1, SPAN):
                _fill_table(table, below, group, channel, start)
                _add_counts(sums, table, places, signs[channel], gram)
        for block in range(0, len(places), 128):
            part, tops = sums[block : block + 128], most[block : block + 128]
            for lane in range(len(group)):
                values = raw[first + lane, block : block + 128]
                for j in range(len(values)):
                    values[j] = tops[j] - 2 * np.int32(part[j, lane])
    return raw


class Encoder(BaseEncoder):
    def front(self, samples: np.ndarray) -> np.ndarray:
        """The level of each sample."""
        level_bits = cast(Ngram, self.config.encoder).level_bits
        levels = (samples >> (self.config.input_bits - level_bits)).astype(np.int8)
        levels += 1 << (level_bits - 1)
        return levels

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        spec, rows = cast(Ngram, self.config.encoder), self.tables["encoder"]
        levels = 1 << spec.level_bits
        places = ((rows["switch"][dims] + levels * np.arange(spec.n)) * WORDS * LANES).astype(np.uint32)
        signs = np.ascontiguousarray(1 - 2 * rows["negate"][dims].T, np.int32)
        most = signs.sum(axis=0, dtype=np.int32) * spec.positions(self.config)
        shapes = (spec.n, levels, WORDS, LANES), (levels + 1, WORDS + 1, LANES), (len(dims), LANES)

        def raw(front: np.ndarray) -> np.ndarray:
            scratch = tuple(aligned_zeros(shape, np.uint32) for shape in shapes)
            return _raw(front, places, signs.view(np.uint32), most, (0,) * spec.n, scratch)

        return raw
