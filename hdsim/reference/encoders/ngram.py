"""DOMINO, section II-B. A sensor's H bundles rho rho H_t * rho H_t+1 * H_t+2; the result bundles S * H."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from hdsim.core.kernel import kernel
from hdsim.model.arithmetic import BaseEncoder
from hdsim.model.encoders.ngram import Ngram


@kernel()
def _raw(levels: np.ndarray, rotated: tuple[np.ndarray, ...], signatures: np.ndarray) -> np.ndarray:
    """rotated[i][l] is the bipolar hypervector of level l, rotated for sample i of the n-gram."""
    windows, sensors, samples = levels.shape
    result = np.zeros((windows, signatures.shape[1]), np.float32)
    for window in range(windows):
        for sensor in range(sensors):
            H = np.zeros(signatures.shape[1], np.int16)
            for t in range(samples - len(rotated) + 1):
                gram = to_fixed_tuple(levels[window, sensor, t : t + len(rotated)], len(rotated))
                for j in range(len(H)):
                    bound = 1
                    for i in range(len(rotated)):
                        bound *= rotated[i][gram[i], j]
                    H[j] += bound
            for j in range(len(H)):
                result[window, j] += signatures[sensor, j] * H[j]
    return result


@Ngram.implemented("float")
class FloatNgram(BaseEncoder):
    def summary(self, samples: np.ndarray) -> np.ndarray:
        """Vector quantization: the level of each sample, from 0 at y_min up to y_max."""
        position = samples.astype(np.float64) / 2**self.design.input_bits + 0.5
        return np.floor(position * 2 ** cast(Ngram, self.design.encoder).level_bits).astype(np.uint8)

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        level = np.arange(2 ** cast(Ngram, self.design.encoder).level_bits)[:, None]
        rows = self.tables["encoder"]
        rotated = tuple(np.where(level < switch, -1, 1).astype(np.int8) for switch in rows["switch"][dims].T)
        signatures = np.ascontiguousarray(np.where(rows["negate"][dims].T, -1, 1), np.int8)
        return lambda levels: _raw(levels, rotated, signatures)
