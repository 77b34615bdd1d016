"""From the data's units to the range between y_min and y_max."""

import numpy as np

from hdsim.model.design import Design
from hdsim.model.trained import InputScaling


def quantize(design: Design, scaling: InputScaling, X: np.ndarray) -> tuple[np.ndarray, int, bool]:
    """The scaled samples, how many were clipped, and whether all values were finite."""
    full_scale = 2 ** (design.input_bits - 1)
    with np.errstate(all="ignore"):
        scaled = (X - scaling.offset[:, None]) * scaling.gain[:, None]
    samples = np.clip(scaled, -full_scale, full_scale - 1)
    return samples, int(np.count_nonzero(samples != scaled)), bool(np.isfinite(X).all())
