"""What a time column says about the samples: where they break off, and their rate."""

import math
from itertools import pairwise

import numpy as np

from hdsim.core.errors import InputError


def find_gaps(times: np.ndarray, changes: np.ndarray, name: str) -> np.ndarray:
    """Where time is missing, goes back, or takes over one and a half of its run's usual steps."""
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(np.where(np.isfinite(times), times, np.nan))
        if (steps[~changes] < 0).sum() > max(1, (steps[~changes] > 0).sum()):
            raise InputError(f"time mostly runs backwards in {name}; sort the rows by subject, then by time")
        gaps = ~(steps >= 0)
        for before, end in pairwise([-1, *np.flatnonzero(changes).tolist(), len(steps)]):
            run = steps[before + 1 : end]
            if len(run) > 1 and len(rising := np.sort(run[run > 0])):
                # The median serves clocks coarser than the sampling; the 90th percentile, clocks that jitter.
                tenth = -(-len(run) // 10)
                usual = rising[max((len(rising) - 1) // 2, len(rising) - 1 - tenth)]
                gaps[before + 1 : end] |= run > 1.5 * usual
    return gaps & ~changes


def is_other_rate(step: float, expected: float) -> bool:
    """Whether two steps differ by over a fifth, in whichever of seconds, ms, us or ns they are."""
    if not (0 < step < math.inf and 0 < expected < math.inf):
        return False
    return abs(math.remainder(math.log(step) - math.log(expected), math.log(1000))) > math.log(1.2)
