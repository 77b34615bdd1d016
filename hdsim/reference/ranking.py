"""How much each dimension deserves to be regenerated; higher is worse."""

import numpy as np

from hdsim.model.config import Config
from hdsim.reference.learner import present


def variance(config: Config, models: np.ndarray) -> np.ndarray:
    """DOMINO, Algorithm 2. A class's matrix leaves out the domains that lack the class."""
    V = np.zeros(config.dim)
    for label, domains in enumerate(present(config, models).T):
        if domains.any():
            T = models[domains, label]  # line 4
            V += T.var(axis=0, dtype=np.float64)  # lines 5 and 6
    return V


def disagreement(config: Config, models: np.ndarray) -> np.ndarray:
    """accord: a dimension is worth keeping if domains give it large weights of the same sign."""
    others = models.sum(axis=0, dtype=np.float64) - models
    return -(models * others).sum(axis=(0, 1))
