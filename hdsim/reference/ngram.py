"""DOMINO, section II-B: S_1 * H_1 + ... + S_n * H_n, where H = sum over t of rho rho H_t * rho H_t+1 * H_t+2."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba import njit

from hdsim.core.arithmetic import BaseEncoder
from hdsim.core.encoders.ngram import Ngram

#: Dimensions are encoded this many at a time, so that their level table stays in cache.
BLOCK = 256


@njit(cache=True, nogil=True)
def _encode(levels: np.ndarray, rotated: tuple[np.ndarray, ...], signatures: np.ndarray) -> np.ndarray:
    """rotated[i][l] is the hypervector of level l, rotated for sample i of the n-gram."""
    windows, sensors, samples = levels.shape
    H = np.zeros((windows, signatures.shape[1]), np.float32)
    for window in range(windows):
        for sensor in range(sensors):
            for t in range(samples - len(rotated) + 1):
                gram = levels[window, sensor, t : t + len(rotated)]
                for j in range(H.shape[1]):
                    bound = signatures[sensor, j]
                    for i in range(len(rotated)):
                        bound *= rotated[i][gram[i], j]
                    H[window, j] += bound
    return H


class Encoder(BaseEncoder):
    def front(self, samples: np.ndarray) -> np.ndarray:
        """Vector quantization: the level of each sample, from 0 at y_min up to y_max."""
        position = samples.astype(np.float64) / 2**self.config.input_bits + 0.5
        return np.floor(position * 2 ** cast(Ngram, self.config.encoder).level_bits).astype(np.uint8)

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        level = np.arange(2 ** cast(Ngram, self.config.encoder).level_bits)[:, None]
        rows, minus, plus = self.tables["encoder"], np.float32(-1), np.float32(1)
        blocks = [
            (
                tuple(np.where(level < switch, minus, plus) for switch in rows["switch"][block].T),
                np.ascontiguousarray(np.where(rows["negate"][block].T, minus, plus)),
            )
            for block in np.split(dims, range(BLOCK, len(dims), BLOCK))
        ]
        return lambda levels: np.hstack([_encode(levels, *block) for block in blocks])
