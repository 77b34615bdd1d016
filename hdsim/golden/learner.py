"""Bundling, normalisation and the OnlineHD update on one model's accumulators, (classes, dim).

Each returns how many accumulators it clamped.
"""

import numpy as np
from numba import njit

from hdsim.core.config import COSINE_BITS, STEP_BITS, VIEW_BITS, Config
from hdsim.golden.fixed import divide, isqrt, saturate
from hdsim.golden.simd import BYTES, aligned_zeros, load, padded, pair_products, prefetch, splat, total

ONE = 1 << COSINE_BITS
#: An int32 lane holds the products of this many dimensions without overflow.
SAFE_DIMS = 4096


def view(config: Config, accumulators: np.ndarray) -> np.ndarray:
    return accumulators >> (config.accumulator_bits - VIEW_BITS)


def present(config: Config, models: np.ndarray) -> np.ndarray:
    """Whether each class of each model has learned anything."""
    return np.count_nonzero(view(config, models), axis=-1) > 0


@njit(cache=True, nogil=True, inline="always")
def add(row: np.ndarray, step: int, h: np.ndarray, bits: int, nearest: bool) -> int:
    """The specification's `add`. Steps have at most 23 bits, so every term fits int32 lanes."""
    factor, half, clamped = np.int32(step), np.int32((nearest << STEP_BITS) >> 1), np.int32(0)
    low, high = np.int32(-(1 << (bits - 1))), np.int32((1 << (bits - 1)) - 1)
    for j in range(len(row)):
        value = np.int32(row[j] + (np.int32(np.int32(factor * h[j]) + half) >> STEP_BITS))
        row[j] = kept = min(max(value, low), high)
        clamped = np.int32(clamped + (kept != value))
    return int(clamped)


@njit(cache=True, nogil=True, inline="always")
def dot(h: np.ndarray, views: np.ndarray, row: int) -> int:
    """The product of an int16 hypervector with a row of int16 views, both padded to whole vectors."""
    result = 0
    for start in range(0, len(h), SAFE_DIMS):
        sums = splat(np.int32(0))
        for j in range(start, min(len(h), start + SAFE_DIMS), 32):
            sums += pair_products(load(h, j), load(views, row * len(h) + j))
        result += total(sums)
    return result


@njit(cache=True, nogil=True, inline="always")
def _refresh(views: np.ndarray, row: np.ndarray, bits: int) -> int:
    """Copy a row's view, and return its length."""
    squares = np.int64(0)
    for j in range(len(row)):
        views[j] = value = np.int16(row[j] >> ((bits - VIEW_BITS) & 15))
        squares += np.int32(value * value)
    return isqrt(int(squares))


@njit(cache=True, nogil=True)
def _bundle(
    model: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    mask: np.ndarray,
    step: int,
    bits: int,
    nearest: bool,
) -> int:
    h, clamped = np.empty_like(mask), 0
    for i in rows:
        for j in range(len(h)):
            h[j] = H[i, j] & mask[j]
        clamped += add(model[labels[i]], step, h, bits, nearest)
    return clamped


@njit(cache=True, nogil=True, error_model="numpy")
def _normalise(rows: np.ndarray, dims: np.ndarray, unit_shift: int, bits: int) -> int:
    clamped = 0
    for row in rows:
        squares = 0
        for j in dims:
            squares += row[j] * row[j]
        rms = isqrt(squares // len(dims))
        if rms > 0:
            for j in dims:
                value = divide(row[j] << unit_shift, rms)
                row[j] = kept = saturate(value, bits)
                clamped += kept != value
    return clamped


@njit(cache=True, nogil=True, error_model="numpy")
def _train(
    model: np.ndarray,
    views: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    rate: int,
    bits: int,
    nearest: bool,
) -> tuple[int, int]:
    """`views` has a spare last row, which holds the hypervector."""
    classes, dim = model.shape
    h, cosines = views[classes], np.empty(classes, np.int64)
    lengths = np.array([_refresh(views[m], model[m], bits) for m in range(classes)])
    updates = clamped = 0
    for place, i in enumerate(rows):
        for j in range(0, dim, BYTES):
            prefetch(H, rows[min(place + 2, len(rows) - 1)] * dim + j)
        for j in range(dim):
            h[j] = H[i, j]
        length, predicted = isqrt(dot(h, views, classes)), 0
        for m in range(classes):
            cosines[m] = dot(h, views, m)
        for m in range(classes):
            both = length * lengths[m]
            cosines[m] = min(max(divide(cosines[m] << COSINE_BITS, both), -ONE), ONE) if both else -ONE
            predicted = m if cosines[m] > cosines[predicted] else predicted
        if predicted != labels[i]:
            updates += 1
            for m, sign in ((labels[i], 1), (predicted, -1)):
                clamped += add(model[m], sign * (rate * (ONE - cosines[m]) >> COSINE_BITS), h, bits, nearest)
                lengths[m] = _refresh(views[m], model[m], bits)
    return updates, clamped


def bundle(
    config: Config,
    model: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    dims: np.ndarray,
    step: int,
) -> int:
    mask = np.zeros(config.dim, np.int8)
    mask[dims] = -1
    return _bundle(
        model, H, labels, rows, mask, step, config.accumulator_bits, config.update_rounding == "nearest"
    )


def normalise(config: Config, rows: np.ndarray, dims: np.ndarray) -> int:
    return _normalise(rows, dims, config.unit_shift, config.accumulator_bits)


def train(
    config: Config, model: np.ndarray, H: np.ndarray, labels: np.ndarray, rows: np.ndarray, rate: int
) -> tuple[int, int]:
    """One pass. Returns the number of updates first."""
    views = aligned_zeros((config.classes + 1, padded(config.dim, 32)), np.int16)
    return _train(
        model, views, H, labels, rows, rate, config.accumulator_bits, config.update_rounding == "nearest"
    )
