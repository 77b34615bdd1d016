"""Bundling, normalisation and the OnlineHD update on one model's accumulators, (classes, dim).

Each returns how many accumulators it clamped.
"""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.accumulators import TOGETHER, add, copy_view, dots, vector_rows, view
from hdsim.golden.fixed import MODES, divide, isqrt, saturate
from hdsim.golden.simd import BYTES, prefetch
from hdsim.model.config import Config
from hdsim.model.heads.spec import COSINE_BITS

ONE = 1 << COSINE_BITS


def present(config: Config, models: np.ndarray) -> np.ndarray:
    """Whether each class of each model has learned anything."""
    return np.count_nonzero(view(config, models), axis=-1) > 0


@kernel()
def _bundle(
    model: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    mask: np.ndarray,
    step: int,
    bits: int,
    mode: int,
) -> int:
    h, clamped = np.empty_like(mask), 0
    for i in rows:
        for j in range(len(h)):
            h[j] = H[i, j] & mask[j]
        clamped += add(model[labels[i]], step, h, bits, mode)
    return clamped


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
    return _bundle(model, H, labels, rows, mask, step, config.accumulator_bits, MODES[config.update_rounding])


@kernel()
def _normalise(rows: np.ndarray, unit_shift: int, bits: int) -> int:
    clamped = 0
    for m in range(len(rows)):
        row, squares = rows[m], 0
        for j in range(len(row)):
            squares += row[j] * row[j]
        rms = isqrt(squares // len(row))
        for j in range(len(row) if rms else 0):
            value = divide(row[j] << (unit_shift & 31), rms)
            row[j] = kept = saturate(value, bits)
            clamped += kept != value
    return clamped


def normalise(config: Config, rows: np.ndarray, dims: np.ndarray) -> int:
    if len(dims) == config.dim:
        return _normalise(rows, config.unit_shift, config.accumulator_bits)
    part = rows.take(dims, axis=1)
    clamped = _normalise(part, config.unit_shift, config.accumulator_bits)
    rows[:, dims] = part
    return clamped


@kernel(forceinline=True)
def _refresh(target: np.ndarray, row: np.ndarray, bits: int) -> int:
    """Copy a row's view, and return its length."""
    copy_view(target, row, bits)
    squares = 0
    for j in range(len(target)):
        squares += target[j] * target[j]
    return isqrt(squares)


@kernel(forceinline=True)
def _widen(target: np.ndarray, h: np.ndarray) -> int:
    """Copy a hypervector, and return its length."""
    squares = np.int32(0)
    for j in range(len(h)):
        target[j] = h[j]
        squares = np.add(squares, np.int32(h[j] * h[j]))
    return isqrt(int(squares))


@kernel(forceinline=True)
def _cosines(cosines: np.ndarray, products: np.ndarray, length: int, lengths: np.ndarray) -> None:
    for m in range(len(cosines)):
        both = length * lengths[m]
        cosine = min(max(divide(products[m] << COSINE_BITS, max(both, 1)), -ONE), ONE)
        cosines[m] = cosine if both else -ONE


@kernel()
def _train(
    model: np.ndarray,
    views: np.ndarray,
    ahead: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    rate: int,
    bits: int,
    mode: int,
) -> tuple[int, int]:
    """The products of a few windows are taken `ahead`; an update redoes those of the two classes it moves."""
    classes, dim = model.shape
    products, cosines = np.empty((TOGETHER, classes), np.int64), np.empty(classes, np.int64)
    lengths, own_lengths = np.empty(classes, np.int64), np.empty(TOGETHER, np.int64)
    for m in range(classes):
        lengths[m] = _refresh(views[m], model[m], bits)
    updates, clamped, share = 0, 0, -(-dim // classes)
    for first in range(0, len(rows), TOGETHER):
        taken = min(TOGETHER, len(rows) - first)
        for i in range(taken):
            own_lengths[i] = _widen(ahead[i], H[rows[first + i]])
        for m in range(0, classes, 2):
            # The next windows are asked of memory a little at a time, or most requests would be dropped.
            for place in range(first + TOGETHER, min(first + 2 * TOGETHER, len(rows))):
                for j in range(m * share, min((m + 2) * share, dim), BYTES):
                    prefetch(H, rows[place] * dim + j)
            dots(products, ahead, views, m, min(m + 1, classes - 1))
        for i in range(taken):
            _cosines(cosines, products[i], own_lengths[i], lengths)
            label, predicted = labels[rows[first + i]], int(cosines.argmax())
            if predicted != label:
                updates += 1
                for m, sign in ((label, 1), (predicted, -1)):
                    step = sign * (rate * (ONE - cosines[m]) >> COSINE_BITS)
                    clamped += add(model[m], step, H[rows[first + i]], bits, mode)
                    lengths[m] = _refresh(views[m], model[m], bits)
                if i + 1 < taken:
                    dots(products, ahead, views, label, predicted)
    return updates, clamped


def train(
    config: Config, model: np.ndarray, H: np.ndarray, labels: np.ndarray, rows: np.ndarray, rate: int
) -> tuple[int, int]:
    """One pass. Returns the number of updates first."""
    views, ahead = vector_rows(config.classes, config.dim), vector_rows(TOGETHER, config.dim)
    mode = MODES[config.update_rounding]
    return _train(model, views, ahead, H, labels, rows, rate, config.accumulator_bits, mode)
