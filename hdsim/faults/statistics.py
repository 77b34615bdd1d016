"""What a set of trials says about the mean loss."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95
ENOUGH_TRIALS = 100  #: This many show their own skewness.


def mean_interval(values: np.ndarray, resolution: float) -> tuple[float, float]:
    """A 95% interval for the mean of independent `values`, which move in steps of about `resolution`.

    Student's interval alone is too short for losses, which are skewed and often all equal. So each side grows
    by Johnson's (1978) term for a tail on that side, of skewness 1 at least. Few trials can hide a rare,
    large loss, so upwards it is more the fewer they are. Each side also grows by a step that may not have
    been seen: an event missed in n trials can have a chance of 3.7 / n.
    """
    count = len(values)
    if count < 2:
        return -math.inf, math.inf
    mean, deviation = values.mean(), values.std(ddof=1)
    t = stdtrit(count - 1, (1 + LEVEL) / 2)
    half = t * deviation / math.sqrt(count) - math.log((1 - LEVEL) / 2) * resolution / count
    skewness = (((values - mean) / deviation) ** 3).mean() if deviation else 0.0
    tail = deviation * (1 + 2 * t * t) / (6 * count)
    hidden = max(1, math.sqrt(ENOUGH_TRIALS / count))
    return float(mean - half - tail * max(-skewness, 1)), float(mean + half + tail * max(skewness, hidden))


class Tolerance(NamedTuple):
    """What the intervals of a curve say about the highest of its rates that stays within a budget.

    Every interval up to `rate` is within the budget, and `fails_at` is the first rate whose interval is
    beyond it. The answer is `resolved` if no rate that was tried lies between the two.
    """

    rate: float | None
    fails_at: float | None
    resolved: bool


def tolerance(intervals: Iterable[tuple[float, tuple[float, float]]], budget: float) -> Tolerance:
    """From each rate and the interval of its loss.

    Stopping at the first doubt keeps the confidence of one interval, however many rates there are.
    """
    tolerated, resolved = None, True
    for rate, (low, high) in sorted(intervals):
        if low > budget:
            return Tolerance(tolerated, rate, resolved)
        resolved = resolved and high <= budget
        if resolved:
            tolerated = rate
    return Tolerance(tolerated, None, resolved)
