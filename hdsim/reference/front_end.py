"""Each triple's length, and its motion apart from gravity or its part along it."""

from functools import reduce

import numpy as np

from hdsim.model.design import Design
from hdsim.model.front_end import centres


def _hypotenuse(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Within 3% of the true one."""
    longer, shorter = np.maximum(a, b), np.minimum(a, b)
    return np.maximum(longer, 7 / 8 * longer + shorter / 2)


def length(vectors: np.ndarray) -> np.ndarray:
    """Of (windows, axes, samples)."""
    return reduce(_hypotenuse, np.abs(vectors).swapaxes(0, 1))


def apply(design: Design, samples: np.ndarray) -> tuple[np.ndarray, int]:
    """The encoder's channels, and how many of their values were clipped."""
    usual_length, usual_motion = centres(design.input_bits)
    derived = []
    for triple in design.front_end.triples:
        u, g = samples[:, triple.axes], samples[:, triple.gravity].mean(axis=2, keepdims=True)
        # |u + g| - |u - g| = 4 u.g / (|u + g| + |u - g|), so it is twice u's part along g while u is small.
        second = length(u - g) - usual_motion if triple.leads else length(u + g) - length(u - g)
        derived += [length(u) - usual_length, second]
    exact, full_scale = np.stack(derived, axis=1), 2 ** (design.input_bits - 1)
    clipped = np.clip(exact, -full_scale, full_scale - 1)
    channels = np.concatenate([samples[:, design.front_end.kept(design.inputs)], clipped], axis=1)
    return channels, int(np.count_nonzero(clipped != exact))
