"""DOMINO, "Model Ensemble": M = P_1 M_1 + ... + P_k M_k."""

import numpy as np

from hdsim.model.config import Config


def weighted_mean(models: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    P = sizes / sizes.sum()
    return np.tensordot(P, models, axes=1).astype(np.float32)


def quantize(config: Config, weights: np.ndarray, bits: None) -> tuple[np.ndarray, int]:
    """A float memory holds the weights themselves, one dimension to a row."""
    return weights.reshape(-1, config.dim).T, 0
