"""What a set of trials says about the mean loss."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95


def mean_interval(values: np.ndarray, resolution: float) -> tuple[float, float]:
    """A 95% interval for the mean of independent `values`, which move in steps of about `resolution`.

    Student's interval alone is too short for losses, which are skewed and often all equal. So each side grows
    by Johnson's (1978) term for a tail on that side, of skewness 1 at least, as few trials hide a tail. It
    also grows by a step that may not have been seen: an event missed in n trials can have a chance of 3.7 /
    n.
    """
    count = len(values)
    if count < 2:
        return -math.inf, math.inf
    mean, deviation = values.mean(), values.std(ddof=1)
    t = stdtrit(count - 1, (1 + LEVEL) / 2)
    half = t * deviation / math.sqrt(count) - math.log((1 - LEVEL) / 2) * resolution / count
    skewness = (((values - mean) / deviation) ** 3).mean() if deviation else 0.0
    tail = deviation * (1 + 2 * t * t) / (6 * count)
    return float(mean - half - tail * max(-skewness, 1)), float(mean + half + tail * max(skewness, 1))


def tolerated_rate(bounds: Iterable[tuple[float, float]], budget: float) -> float | None:
    """The highest rate up to which every (rate, upper bound on loss) stays within `budget`, if any does.

    Stopping at the first failure keeps the confidence of one interval, however many rates there are.
    """
    tolerated = None
    for rate, bound in sorted(bounds):
        if bound > budget:
            break
        tolerated = rate
    return tolerated
