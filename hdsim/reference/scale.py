"""Centring each value and scaling it by a power of two, or keeping only its sign."""

import numpy as np

from hdsim.model.scale import RangedScale, Scale

ELEMENT = np.float32


def apply(
    stage: Scale, raw: np.ndarray, centre: np.ndarray, shift: np.ndarray, erased: np.ndarray
) -> tuple[np.ndarray, int]:
    """The scaled values, with the columns `erased` zero, and how many were clipped."""
    if stage.binary:
        signs = np.where(raw >= centre, ELEMENT(1), ELEMENT(-1))
        signs[:, erased] = 0
        return signs, 0
    full_scale = stage.peak
    scaled = ((raw - centre) * (full_scale / 2.0**shift)).astype(ELEMENT)
    scaled[:, erased] = 0
    values = np.clip(scaled, -full_scale, full_scale - 1)
    return values, int(np.count_nonzero(values != scaled))


def measure(stage: RangedScale, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and the first power of two above `range` mean absolute deviations."""
    centre = raw.mean(axis=0, dtype=np.float64)
    _, exponent = np.frexp(stage.range * np.abs(raw - centre).mean(axis=0))
    return centre, np.clip(exponent, 0, stage.max_shift)
