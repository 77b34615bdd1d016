"""accord's update: the least-mean-squares rule on one domain's accumulators, (classes, dim)."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.accumulators import add, copy_view, dot, vector_rows
from hdsim.golden.fixed import MODES
from hdsim.model.config import STEP_BITS, STEP_LIMIT, VIEW_BITS, Config


@kernel()
def _regress(
    model: np.ndarray,
    spare: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    goal: int,
    shift: int,
    bits: int,
    mode: int,
) -> int:
    classes, dim = model.shape
    h, view, clamped = spare[0], spare[1], 0
    for i in rows:
        for j in range(dim):
            h[j] = H[i, j]
        for m in range(classes):
            copy_view(view, model[m], bits)
            error = ((classes - 1) * goal if m == labels[i] else -goal) - dot(h, view)
            step = min(max(error << (bits - VIEW_BITS + STEP_BITS) >> shift, -STEP_LIMIT), STEP_LIMIT)
            clamped += add(model[m], step, h, bits, mode)
    return clamped


def regress(config: Config, model: np.ndarray, H: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> int:
    """One pass. Returns how many accumulators it clamped."""
    spare = vector_rows(2, config.dim)
    rule = config.regression_goal, config.regression_shift, config.accumulator_bits
    return _regress(model, spare, H, labels, rows, *rule, MODES[config.update_rounding])
