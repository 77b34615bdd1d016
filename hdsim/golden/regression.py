"""accord's update: the least-mean-squares rule on one domain's accumulators, (classes, dim)."""

import numpy as np
from numba import njit

from hdsim.core.config import STEP_BITS, STEP_LIMIT, VIEW_BITS, Config
from hdsim.golden.learner import add, dot
from hdsim.golden.simd import aligned_zeros, padded


@njit(cache=True, nogil=True)
def _regress(
    model: np.ndarray,
    views: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    goal: int,
    shift: int,
    bits: int,
    nearest: bool,
) -> int:
    """`views` has a spare last row, which holds the hypervector."""
    classes, dim = model.shape
    h, hidden, clamped = views[classes], (bits - VIEW_BITS) & 15, 0
    for i in rows:
        for j in range(dim):
            h[j] = H[i, j]
        for m in range(classes):
            row, view = model[m], views[m]
            for j in range(dim):
                view[j] = row[j] >> hidden
            error = ((classes - 1) * goal if m == labels[i] else -goal) - dot(h, views, m)
            step = min(max(error << (hidden + STEP_BITS) >> shift, -STEP_LIMIT), STEP_LIMIT)
            clamped += add(row, step, h, bits, nearest)
    return clamped


def regress(config: Config, model: np.ndarray, H: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> int:
    """One pass. Returns how many accumulators it clamped."""
    views = aligned_zeros((config.classes + 1, padded(config.dim, 32)), np.int16)
    rule = config.regression_goal, config.regression_shift, config.accumulator_bits
    return _regress(model, views, H, labels, rows, *rule, config.update_rounding == "nearest")
