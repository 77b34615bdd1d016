"""DOMINO, Algorithm 1, on one domain's model, (classes, dim). Floats never saturate, so each count is 0."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.model.config import STEP_BITS, Config


def present(config: Config, models: np.ndarray) -> np.ndarray:
    """Whether each class of each model has learned anything."""
    return np.count_nonzero(models, axis=-1) > 0


def bundle(
    config: Config,
    model: np.ndarray,
    H: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    dims: np.ndarray,
    step: int,
) -> int:
    """Line 2: a class starts as the bundle of its samples."""
    for label in range(len(model)):
        model[label, dims] += step / 2**STEP_BITS * H[rows[labels[rows] == label]].sum(axis=0)[dims]
    return 0


def normalise(config: Config, rows: np.ndarray, dims: np.ndarray) -> int:
    """Line 11, over the columns `dims`."""
    rms = np.sqrt(np.mean(np.square(rows[:, dims], dtype=np.float64), axis=1, keepdims=True))
    rows[:, dims] *= 2**config.unit_shift / np.where(rms > 0, rms, 1)
    return 0


@kernel()
def _train(C: np.ndarray, H: np.ndarray, labels: np.ndarray, rows: np.ndarray, eta: float) -> int:
    norms, updates = np.sqrt((C * C).sum(axis=1)), 0
    for i in rows:
        lengths = np.sqrt(H[i] @ H[i]) * norms
        delta = np.where(lengths > 0, (C @ H[i]) / lengths, -1)
        best, label = delta.argmax(), labels[i]  # line 5
        if best != label:  # line 8
            C[best] -= np.float32(eta * (1 - delta[best])) * H[i]  # line 9
            C[label] += np.float32(eta * (1 - delta[label])) * H[i]  # line 10
            norms[best], norms[label] = np.sqrt(C[best] @ C[best]), np.sqrt(C[label] @ C[label])
            updates += 1
    return updates


def train(
    config: Config, model: np.ndarray, H: np.ndarray, labels: np.ndarray, rows: np.ndarray, rate: int
) -> tuple[int, int]:
    """Lines 3 to 10. Returns the number of updates first."""
    return _train(model, H, labels, rows, rate / 2**STEP_BITS), 0
