"""SMORE's domain descriptors: the bundle of all hypervectors in a domain."""

import numpy as np

from hdsim.model.config import Config
from hdsim.model.design import Design
from hdsim.model.heads.weighted import DESCRIPTOR_BITS


def unsigned(design: Design, H: np.ndarray) -> np.ndarray:
    """Hypervectors with elements from 0 up. Centred ones would cancel in a bundle."""
    return H.astype(np.float64) + design.scale.peak


def describe(
    config: Config, H: np.ndarray, domains: np.ndarray, rows: np.ndarray, step: int
) -> tuple[np.ndarray, int]:
    """The descriptors as columns, at the scale of the golden model's codes."""
    means = [H[rows[domains[rows] == k]].mean(axis=0) for k in range(config.domains)]
    U = unsigned(config, np.stack(means, axis=1))
    return U * 2 ** (DESCRIPTOR_BITS - 3) / np.sqrt(np.mean(U**2, axis=0)), 0
