"""The ngram encoder on bits packed along time, with one window in each of 16 lanes.

For each channel, a table holds the positions at which sample i of the n-gram is below each level. A
dimension's products are then the XOR of n rows of that table, and their sum is a population count. Dimensions
with the same switch levels share that count.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numba import njit

from hdsim.core.arithmetic import BaseEncoder
from hdsim.core.encoders.ngram import Ngram
from hdsim.golden.simd import (
    aligned_zeros,
    interleave,
    load,
    padded,
    pair_products,
    popcount,
    shift_in_zeros,
    splat,
    store,
)

LANES = 16
WORDS = 4  #: The table covers this many 32-bit words of positions at a time.
SPAN = 32 * WORDS


@njit(cache=True, nogil=True, inline="always")
def _fill_table(table: np.ndarray, below: np.ndarray, levels: np.ndarray, channel: int, start: int) -> None:
    """table[i, l] marks the positions t, from `start`, where levels[channel, t + i] < l."""
    n, samples = len(table), levels.shape[2]
    below[:] = 0
    for t in range(min(SPAN + n - 1, samples - start)):
        place, bit = np.uint64(t >> 5), np.int32(1 << (t & 31))
        for lane in range(len(levels)):
            below[np.uint64(levels[lane, channel, np.uint64(start + t)] + 1), place, lane] |= bit
    row = (WORDS + 1) * LANES
    for at in range(row, below.size, LANES):
        store(below, at, load(below, at) ^ load(below, at - row))
    for word in range(WORDS):
        valid = splat(np.int32((1 << min(32, max(0, samples - n + 1 - start - 32 * word))) - 1))
        for i in range(n):
            down, up, one = splat(np.int32(i)), splat(np.int32(31 - i)), splat(np.int32(1))
            for level in range(table.shape[1]):
                at = level * row + word * LANES
                shifted = shift_in_zeros(load(below, at), down) ^ (load(below, at + LANES) << up << one)
                store(table, ((i * table.shape[1] + level) * WORDS + word) * LANES, shifted & valid)


@njit(cache=True, nogil=True, inline="always")
def _count(counts: np.ndarray, table: np.ndarray, places: np.ndarray, gram: tuple, byte: int) -> None:
    """Put each pattern's count of negative products in one byte of its lanes, over len(gram) rows."""
    shift, kept = splat(np.int32(8 * byte)), splat(np.int32((1 << 8 * byte) - 1))
    for pattern in range(len(places)):
        count = splat(np.int32(0))
        for word in range(WORDS):
            negative = splat(np.int32(0))
            for i in range(len(gram)):
                negative ^= load(table, places[pattern, i] + word * LANES)
            count += popcount(negative)
        store(counts, pattern * LANES, (load(counts, pattern * LANES) & kept) + (count << shift))


@njit(cache=True, nogil=True, inline="always")
def _add_counts(sums: np.ndarray, counts: np.ndarray, patterns: np.ndarray, weights: np.ndarray) -> None:
    """Add four weighted counts to each dimension; `weights` holds them as two pairs of int16."""
    even, eight = splat(np.int32(0x00FF00FF)), splat(np.int32(8))
    for j in range(len(patterns)):
        four = load(counts, patterns[j] * LANES)
        both = pair_products(four & even, splat(weights[j, 0])) + pair_products(
            four >> eight & even, splat(weights[j, 1])
        )
        store(sums, j * LANES, load(sums, j * LANES) + both)


@njit(cache=True, nogil=True, inline="always")
def _transpose(raw: np.ndarray, sums: np.ndarray, most: np.ndarray) -> None:
    """raw = most + sums.T, in squares of 16 that four perfect shuffles transpose."""
    spare = np.empty(LANES * LANES, np.int32)
    for first in range(0, len(sums), LANES):
        for _ in range(2):
            _shuffle(spare, 0, sums, first * LANES)
            _shuffle(sums, first * LANES, spare, 0)
        for lane in range(len(raw)):
            store(raw, lane * len(sums) + first, load(sums, (first + lane) * LANES) + load(most, first))


@njit(cache=True, nogil=True, inline="always")
def _shuffle(target: np.ndarray, to: int, source: np.ndarray, at: int) -> None:
    for i in range(LANES // 2):
        low, high = interleave(load(source, at + i * LANES), load(source, at + (i + LANES // 2) * LANES))
        store(target, to + 2 * i * LANES, low)
        store(target, to + (2 * i + 1) * LANES, high)


@njit(cache=True, nogil=True)
def _raw(levels: np.ndarray, plan: "_Plan", gram: tuple, scratch: tuple) -> np.ndarray:
    table, below, counts, sums = scratch
    windows, channels, _ = levels.shape
    raw, stretches = np.empty((windows, len(sums)), np.int32), channels * plan.spans
    for first in range(0, windows, LANES):
        sums[:] = 0
        for stretch in range(stretches):
            channel, span = divmod(stretch, plan.spans)
            _fill_table(table, below, levels[first : first + LANES], channel, span * SPAN)
            _count(counts[: plan.short], table, plan.places[: plan.short], gram[1:], stretch % 4)
            _count(counts[plan.short :], table, plan.places[plan.short :], gram, stretch % 4)
            if stretch % 4 == 3 or stretch == stretches - 1:
                _add_counts(sums, counts, plan.patterns, plan.weights[stretch // 4])
        _transpose(raw[first : first + LANES], sums, plan.most)
    return raw


class _Plan(NamedTuple):
    """The encoder memory, arranged for the kernel. A stretch is one span of one channel."""

    spans: int
    places: (
        np.ndarray
    )  #: for each distinct pattern of switch levels, its rows of the table, constant ones last
    short: int  #: this many first patterns have a constant row, which need not be read
    patterns: np.ndarray  #: the pattern of each dimension
    weights: np.ndarray  #: what a negative product adds, for every four stretches and each dimension
    most: np.ndarray  #: each dimension's value if no product were negative


def _plan(switch: np.ndarray, negate: np.ndarray, level_bits: int, positions: int) -> _Plan:
    (dims, n), spans = switch.shape, -(-positions // SPAN)
    full = switch.min(axis=1) > 0
    keys = switch @ (1 << level_bits * np.arange(n)) + (full.astype(np.int64) << level_bits * n)
    _, firsts, patterns = np.unique(keys, return_index=True, return_inverse=True)
    places = (switch[firsts] + (np.arange(n) << level_bits)) * WORDS * LANES
    places = np.take_along_axis(places, np.argsort(switch[firsts] == 0, axis=1, kind="stable"), axis=1)
    signs = 1 - 2 * negate
    weights = np.zeros((dims, padded(signs.shape[1] * spans, 4)), np.int16)
    weights[:, : signs.shape[1] * spans] = np.repeat(-2 * signs, spans, axis=1)
    paired = np.ascontiguousarray(weights.reshape(dims, -1, 4)[:, :, [0, 2, 1, 3]].swapaxes(0, 1)).view(
        np.int32
    )
    most = np.pad(signs.sum(axis=1, dtype=np.int32) * positions, (0, -dims % LANES))
    return _Plan(
        spans, places.astype(np.uint32), int((~full[firsts]).sum()), patterns.astype(np.uint32), paired, most
    )


class Encoder(BaseEncoder):
    def front(self, samples: np.ndarray) -> np.ndarray:
        """The level of each sample."""
        level_bits = cast(Ngram, self.config.encoder).level_bits
        levels = (samples >> (self.config.input_bits - level_bits)).astype(np.int8)
        levels += 1 << (level_bits - 1)
        return levels

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        spec, rows = cast(Ngram, self.config.encoder), self.tables["encoder"]
        plan = _plan(rows["switch"][dims], rows["negate"][dims], spec.level_bits, spec.positions(self.config))
        levels = 1 << spec.level_bits
        shapes = (spec.n, levels, WORDS), (levels + 1, WORDS + 1), (len(plan.places),), (len(plan.most),)

        def raw(front: np.ndarray) -> np.ndarray:
            scratch = tuple(aligned_zeros((*shape, LANES), np.int32) for shape in shapes)
            return np.ascontiguousarray(_raw(front, plan, (0,) * spec.n, scratch)[:, : len(dims)])

        return raw
