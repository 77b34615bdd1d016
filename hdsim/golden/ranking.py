"""How much each dimension deserves to be regenerated; higher is worse."""

import numpy as np

from hdsim.golden.accumulators import view
from hdsim.golden.learner import present
from hdsim.model.config import Config


def variance(config: Config, models: np.ndarray) -> np.ndarray:
    """The variance between the domains that have a class, summed over classes."""
    views = view(config, models).astype(np.int64)
    n = np.maximum(present(config, models).sum(axis=0), 1)[:, None]
    return ((n * (views**2).sum(axis=0) - views.sum(axis=0) ** 2) // n**2).sum(axis=0)


def disagreement(config: Config, models: np.ndarray) -> np.ndarray:
    """Minus the products of the weights of each two domains, summed over classes."""
    views = view(config, models).astype(np.int64)
    return ((views**2).sum(axis=0) - views.sum(axis=0) ** 2).sum(axis=0)
