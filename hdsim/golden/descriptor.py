"""SMORE's domain descriptors."""

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.core.threads import in_threads
from hdsim.golden.accumulators import add
from hdsim.golden.ensemble import quantize
from hdsim.golden.fixed import MODES
from hdsim.golden.learner import normalise
from hdsim.model.config import Config
from hdsim.model.heads.weighted import DESCRIPTOR_BITS


@kernel()
def _bundle_unsigned(
    sums: np.ndarray, H: np.ndarray, rows: np.ndarray, offset: int, step: int, bits: int, mode: int
) -> int:
    unsigned, clamped = np.empty(H.shape[1], np.uint8), 0
    for i in rows:
        for j in range(len(unsigned)):
            unsigned[j] = H[i, j] + offset
        clamped += add(sums, step, unsigned, bits, mode)
    return clamped


def describe(
    config: Config, H: np.ndarray, domains: np.ndarray, rows: np.ndarray, step: int
) -> tuple[np.ndarray, int]:
    """The descriptor memory, and how many values were clamped."""
    sums, offset = np.zeros((config.domains, config.dim), np.int32), config.scale.peak
    rule = offset, step, config.accumulator_bits, MODES[config.update_rounding]
    clamped = sum(
        in_threads(lambda k: _bundle_unsigned(sums[k], H, rows[domains[rows] == k], *rule), range(len(sums)))
    )
    clamped += normalise(config, sums, np.arange(config.dim))
    codes, clamped_codes = quantize(config, sums, DESCRIPTOR_BITS)
    return codes, clamped + clamped_codes
