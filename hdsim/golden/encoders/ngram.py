"""The ngram encoder on bits packed along time.

A *stretch* is up to 128 positions of one channel. A row of the table marks the positions at which sample i of
the n-gram is below some level, for two stretches of 16 windows: eight vectors, with 16 positions in a lane. A
dimension's negative products are the XOR of n rows, and their number is a population count. The rows for a
switch level of 0 are empty, so a dimension skips them, or reads row 0 in their place.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.simd import (
    Vector,
    aligned_empty,
    fold,
    load,
    load_many,
    padded,
    pair_products,
    popcount,
    splat,
    store,
    unzip,
    zero_lanes,
)
from hdsim.model.arithmetic import BaseEncoder
from hdsim.model.encoders.ngram import Ngram

WINDOWS, SPAN, VECTORS = 16, 128, 8
ROW = 2 * WINDOWS * SPAN // 16  #: the int16 in a row of the table


class _Plan(NamedTuple):
    """The encoder memory, arranged for the kernel.

    Dimensions are sorted: *joint* ones read several rows, then *single* ones read one, and the rest none. A
    *run* of joint ones differs only in the last one or two rows, so the others stay in registers.
    """

    n: int
    level_bits: int
    positions: int
    rows: np.ndarray  #: for each sorted dimension: its last row, the one before or 0, and the others
    runs: np.ndarray  #: where each starts, and where the last ends
    joint: np.ndarray  #: (pairs of stretches, dimensions): what a negative product adds, as two int16
    single: np.ndarray  #: the same as (dimensions, pairs of stretches)
    places: np.ndarray  #: each dimension's place among the sorted ones
    most: np.ndarray  #: each dimension's value if no product were negative


@kernel()
def _levels(samples: np.ndarray, input_bits: int, level_bits: int) -> np.ndarray:
    flat, levels = samples.ravel(), np.empty(samples.size, np.int8)
    for i in range(len(flat)):
        levels[i] = (flat[i] >> ((input_bits - level_bits) & 15)) + (1 << (level_bits - 1))
    return levels.reshape(samples.shape)


@kernel(inline="always")
def _fill_planes(planes: np.ndarray, levels: np.ndarray, plan: _Plan, stretch: int) -> None:
    """planes[i, b] marks the positions whose sample i has a 0 in bit b of its level."""
    spans = -(-plan.positions // SPAN)
    channel, start = stretch // spans, stretch % spans * SPAN
    for half in range(2):
        left = plan.positions - start - 64 * half
        valid = -1 if left >= 64 else (1 << max(left, 0)) - 1
        for i in range(plan.n):
            first = channel * (plan.positions + plan.n - 1) + start + 64 * half + i
            for b in range(plan.level_bits):
                plane, bit = planes[i, b], splat(np.int8(1 << b))
                for window in range(len(levels)):
                    zeros = zero_lanes(load(levels, window * levels.shape[1] + first) & bit)
                    plane[np.uint64(4 * window + 2 * (stretch & 1) + half)] = zeros & valid


@kernel(inline="always")
def _fill_table(table: np.ndarray, planes: np.ndarray, plan: _Plan) -> None:
    """Compare with every level at once, from the lowest bit up."""
    for i in range(plan.n):
        first = (i << plan.level_bits) * ROW
        for b in range(plan.level_bits):
            zeros = unzip(unzip(unzip(load_many(planes, (i * plan.level_bits + b) * ROW, VECTORS))))
            store(table, first + (ROW << b), zeros)
            for at in range(first + ROW, first + (ROW << b), ROW):
                below = load_many(table, at, VECTORS)
                store(table, at, zeros & below)
                store(table, at + (ROW << b), zeros | below)


@kernel(inline="always")
def _add_joint(sums: np.ndarray, table: np.ndarray, plan: _Plan, pair: int) -> None:
    last, before, weights = plan.rows[0], plan.rows[1], plan.joint[pair]
    for run in range(len(plan.runs) - 1):
        start, stop = plan.runs[run], plan.runs[run + 1]
        others = load_many(table, plan.rows[2, start], VECTORS)
        for i in range(3, len(plan.rows)):
            others ^= load_many(table, plan.rows[i, start], VECTORS)
        if before[start]:
            for k in range(start, stop):
                negative = others ^ load_many(table, before[k], VECTORS) ^ load_many(table, last[k], VECTORS)
                _add(sums, k, fold(popcount(negative)), weights[k])
        else:
            for k in range(start, stop):
                _add(sums, k, fold(popcount(others ^ load_many(table, last[k], VECTORS))), weights[k])


@kernel()
def _add(sums: np.ndarray, k: int, counts: Vector, weights: int) -> None:
    at = np.int64(k) * WINDOWS
    store(sums, at, load(sums, at) + pair_products(counts, splat(weights)))


@kernel(inline="always")
def _put_single(sums: np.ndarray, counts: np.ndarray, plan: _Plan) -> None:
    """Many dimensions read the same single row, which was counted once for all."""
    pairs, joint = plan.joint.shape
    for k in range(len(plan.single)):
        result, first = splat(np.int32(0)), plan.rows[0, joint + k] // ROW * pairs
        for pair in range(pairs):
            result += pair_products(load(counts, (first + pair) * 2 * WINDOWS), splat(plan.single[k, pair]))
        store(sums, (joint + k) * WINDOWS, result)


@kernel(inline="always")
def _transpose(raw: np.ndarray, sums: np.ndarray, plan: _Plan) -> None:
    """raw = most + sums[places].T, a square at a time."""
    square, width = np.empty(WINDOWS * WINDOWS, np.int32), len(plan.most)
    for first in range(0, width, WINDOWS):
        for j in range(WINDOWS):
            store(square, j * WINDOWS, load(sums, plan.places[np.uint64(first + j)] * WINDOWS))
        store(square, 0, unzip(unzip(unzip(unzip(load_many(square, 0, WINDOWS))))))
        for window in range(len(raw)):
            store(raw, window * width + first, load(square, window * WINDOWS) + load(plan.most, first))


@kernel()
def _raw(
    raw: np.ndarray, levels: np.ndarray, plan: _Plan, table: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> None:
    windows, channels, _ = levels.shape
    stretches, pairs = channels * -(-plan.positions // SPAN), counts.shape[1]
    planes = np.zeros((plan.n, plan.level_bits, ROW // 4), np.int64)
    # The last stretch reads past its window.
    roomy = np.zeros((min(windows, WINDOWS), levels[0].size + 2 * SPAN), levels.dtype)
    sums[:], table[:: 1 << plan.level_bits] = 0, 0
    for first in range(0, windows, WINDOWS):
        taken = roomy[: windows - first]
        for window in range(len(taken)):
            source, target = levels[first + window].reshape(-1), taken[window]
            for t in range(len(source)):
                target[t] = source[t]
        sums[: plan.joint.shape[1]] = 0
        for pair in range(pairs):
            for stretch in range(2 * pair, min(2 * pair + 2, stretches)):
                _fill_planes(planes, taken, plan, stretch)
            _fill_table(table, planes.view(np.int16), plan)
            for row in range(len(table)):
                count = fold(popcount(load_many(table, row * ROW, VECTORS)))
                store(counts, (row * pairs + pair) * 2 * WINDOWS, count)
            _add_joint(sums, table, plan, pair)
        _put_single(sums, counts, plan)
        _transpose(raw[first : first + WINDOWS], sums, plan)


def _plan(switch: np.ndarray, negate: np.ndarray, level_bits: int, positions: int) -> _Plan:
    (dims, n), spans = switch.shape, -(-positions // SPAN)
    rows = np.zeros((max(n, 3), dims), np.uint16)
    rows[:n] = np.sort((switch > 0) * (switch + (np.arange(n) << level_bits))).T[::-1]
    read = np.count_nonzero(rows, axis=0).astype(np.int8)
    rows[1:3] = np.where(read == 2, rows[2:0:-1], rows[1:3])
    order = np.lexsort((rows[0], *rows[2:], -read))
    joint, single = np.count_nonzero(read > 1), np.count_nonzero(read == 1)
    starts = np.diff(np.vstack([read, rows[2:]]).take(order[:joint], axis=1), prepend=0).any(axis=0)

    signs = 1 - 2 * negate.astype(np.int16)
    weights = np.zeros((dims, padded(signs.shape[1] * spans, 2)), np.int16)
    for span in range(spans):
        weights[:, span : signs.shape[1] * spans : spans] = -2 * signs
    paired = weights.view(np.int32).take(order[: joint + single], axis=0)
    places, most = np.zeros((2, padded(dims, WINDOWS)), np.int32)
    places[order], most[:dims] = np.arange(dims), signs.sum(axis=1) * positions
    return _Plan(
        n,
        level_bits,
        positions,
        rows=rows.take(order, axis=1) * np.uint32(ROW),
        runs=np.append(np.flatnonzero(starts), joint).astype(np.uint64),
        joint=paired[:joint].T.copy(),
        single=paired[joint:],
        places=places,
        most=most,
    )


@Ngram.implemented("golden")
class GoldenNgram(BaseEncoder):
    def summary(self, samples: np.ndarray) -> np.ndarray:
        """The level of each sample."""
        return _levels(samples, self.design.input_bits, cast(Ngram, self.design.encoder).level_bits)

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        spec, rows = cast(Ngram, self.design.encoder), self.tables["encoder"]
        plan = _plan(rows["switch"][dims], rows["negate"][dims], spec.level_bits, spec.positions(self.design))
        height, width = spec.n << spec.level_bits, len(plan.most)

        def raw(levels: np.ndarray) -> np.ndarray:
            values = aligned_empty((len(levels), width), np.int32)
            table = aligned_empty((height, ROW), np.int16)
            counts = aligned_empty((height, len(plan.joint), 2 * WINDOWS), np.int16)
            _raw(values, levels, plan, table, counts, aligned_empty((width, WINDOWS), np.int32))
            return np.ascontiguousarray(values[:, : len(dims)])

        return raw
