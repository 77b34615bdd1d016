"""SMORE's domain descriptors."""

import numpy as np
from numba import njit

from hdsim.core.config import DESCRIPTOR_BITS, Config
from hdsim.golden.ensemble import quantize
from hdsim.golden.learner import add, normalise


@njit(cache=True, nogil=True)
def _bundle_unsigned(
    sums: np.ndarray,
    H: np.ndarray,
    domains: np.ndarray,
    rows: np.ndarray,
    offset: int,
    step: int,
    bits: int,
    nearest: bool,
) -> int:
    unsigned, clamped = np.empty(H.shape[1], np.uint8), 0
    for i in rows:
        for j in range(len(unsigned)):
            unsigned[j] = H[i, j] + offset
        clamped += add(sums[domains[i]], step, unsigned, bits, nearest)
    return clamped


def describe(
    config: Config, H: np.ndarray, domains: np.ndarray, rows: np.ndarray, step: int
) -> tuple[np.ndarray, int]:
    """The descriptor memory, and how many values were clamped."""
    sums, offset = np.zeros((config.domains, config.dim), np.int32), 1 << (config.element_bits - 1)
    nearest = config.update_rounding == "nearest"
    clamped = _bundle_unsigned(sums, H, domains, rows, offset, step, config.accumulator_bits, nearest)
    clamped += normalise(config, sums, np.arange(config.dim))
    codes, clamped_codes = quantize(config, sums, DESCRIPTOR_BITS)
    return codes, clamped + clamped_codes
