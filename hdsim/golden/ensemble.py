"""From domain models to the deployed memory."""

import numpy as np

from hdsim.model.config import Config


def weighted_mean(models: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    sums = np.tensordot(sizes.astype(np.int64), models, axes=1)
    return (np.sign(sums) * (np.abs(sums) // sizes.sum())).astype(np.int32)


def quantize(config: Config, weights: np.ndarray, bits: int) -> tuple[np.ndarray, int]:
    """The codes of normalised rows, one dimension to a row of the result, and how many were clamped."""
    wide = weights.reshape(-1, config.dim).T >> (config.accumulator_bits - 2 - bits)
    codes = np.clip(wide, -(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    return codes, int(np.count_nonzero(codes != wide))
