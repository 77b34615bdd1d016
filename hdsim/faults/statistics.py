"""What a set of trials says about the mean loss."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95


def mean_interval(values: np.ndarray, resolution: float) -> tuple[float, float]:
    """A 95% interval for the mean of independent `values`, which move in steps of about `resolution`.

    Student's interval alone is too short for losses, which are skewed and often all equal. So the side of the
    longer tail grows by Johnson's (1978) term for skew, and both sides by the step that may not have been
    seen yet: an event missed in n trials can still have a probability of 3.7 / n.
    """
    count = len(values)
    if count < 2:
        return -math.inf, math.inf
    mean, variance = values.mean(), values.var(ddof=1)
    t = stdtrit(count - 1, (1 + LEVEL) / 2)
    half = t * math.sqrt(variance / count) - math.log((1 - LEVEL) / 2) * resolution / count
    skew = ((values - mean) ** 3).mean() / variance * (1 + 2 * t * t) / (6 * count) if variance else 0.0
    return float(mean - half + min(skew, 0)), float(mean + half + max(skew, 0))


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
