"""The counter-based generator behind every random base: Threefry-2x32 with 20 rounds."""

import numpy as np
from numpy.typing import ArrayLike

from hdsim.core.kernel import kernel

ROUNDS = 20
ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)
KEY_PARITY = 0x1BD11BDA


@kernel()
def _threefry(key0: int, key1: int, x0: np.ndarray, x1: np.ndarray) -> None:
    keys = (np.uint32(key0), np.uint32(key1), np.uint32(key0 ^ key1 ^ KEY_PARITY))
    x0 += keys[0]
    x1 += keys[1]
    for step in range(ROUNDS):
        left, right = np.uint32(ROTATIONS[step % 8]), np.uint32(32 - ROTATIONS[step % 8])
        for i in range(len(x0)):
            x0[i] += x1[i]
            x1[i] = ((x1[i] << left) | (x1[i] >> right)) ^ x0[i]
        if step % 4 == 3:
            injection = step // 4 + 1
            x0 += keys[injection % 3]
            x1 += np.uint32(keys[(injection + 1) % 3] + injection)


def draw(seed: int, dimension: ArrayLike, generation: int, index: ArrayLike) -> np.ndarray:
    """32 random bits for each `dimension` and `index`, which broadcast against each other.

    They are the first output word for the key (seed, generation) and the counter (dimension, index).
    """
    x0, x1 = (np.array(x, np.uint32, order="C") for x in np.broadcast_arrays(dimension, index))
    _threefry(int(seed), int(generation), x0.reshape(-1), x1.reshape(-1))
    return x0.astype(np.int64)


def shuffled(seed: int, stream: int, count: int) -> np.ndarray:
    """A permutation of range(count) that no library version can change.

    Streams use generations counted down from the top, which no base reaches.
    """
    numbers = np.arange(count)
    return np.sort(draw(seed, numbers, 0xFFFFFFFF - stream, 0) << 31 | numbers) & 0x7FFFFFFF
