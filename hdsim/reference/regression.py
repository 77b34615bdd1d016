"""accord's update: the least-mean-squares rule on one domain's model, (classes, dim)."""

import numpy as np

from hdsim.model.config import VIEW_BITS, Config


def regress(config: Config, model: np.ndarray, H: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> int:
    """One pass. Floats never saturate, so it returns 0."""
    view_unit = 2 ** (config.accumulator_bits - VIEW_BITS)
    targets = (config.classes * np.eye(config.classes, dtype=np.float32) - 1) * config.regression_goal
    for i in rows:
        errors = view_unit * targets[labels[i]] - model @ H[i]
        model += np.outer(errors / 2**config.regression_shift, H[i])
    return 0
