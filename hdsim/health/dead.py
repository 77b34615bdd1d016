"""Dead channels: those that hold one value for a whole window, where a sound sensor would not.

The check only compares each channel's highest and lowest reading with four stored numbers, so on a sensor's
raw counts it needs neither fractions nor a multiplier.
"""

from typing import NamedTuple, Self

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.health.extremes import Extremes

#: In deviations of a channel: a swing that counts as none, one that is still, and one that is clear motion.
FLAT, STILL, STIRRED = 2**-12, 1, 3
COARSE_STEP = 2**-8  #: A sensor with steps of this many deviations may hide its noise at rest.
NEARLY_FLAT_SHARE = 0.001  #: So may one that swings by at most one step in this share of windows.
SAME_STEP = 0.01  #: Steps within this share of each other differ only by rounding.
STILL_SHARE = 0.02  #: With this share of still windows, training has shown what rest looks like.
#: A channel is silent by nature if it is so in this share of most domains' windows, or of some class's.
IN_DOMAINS, IN_A_CLASS = 0.005, 0.9
SURVEYED = 1 << 12  #: Readings of each channel from which its step and deviation are measured.


@kernel()
def _any_flat(X: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Whether each window may have a flat channel. Sound windows are passed after a few readings."""
    found = np.zeros(len(X), np.bool_)
    for window in range(len(X)):
        for channel in range(X.shape[1]):
            t, first = 0, X[window, channel, 0]
            while t < X.shape[2] and abs(X[window, channel, t] - first) <= flat[channel]:
                t += 1
            found[window] |= t == X.shape[2]
    return found


class DeadCheck(NamedTuple):
    """One float32 for each channel, in the data's units.

    A channel that swings by at most `flat` is dead, unless it may be resting: it lies between `rest_low` and
    `rest_high`, no channel swings by more than its `stirred`, and some channel is not flat.
    A channel whose `flat` is negative is never dead.
    """

    flat: np.ndarray
    stirred: np.ndarray
    rest_low: np.ndarray
    rest_high: np.ndarray

    @classmethod
    def measure(cls, X: np.ndarray, labels: np.ndarray, domains: np.ndarray, extremes: Extremes) -> Self:
        rows = np.random.default_rng(0).integers(0, len(X), max(256, SURVEYED // X.shape[2]))
        firsts = np.sort(X[rows, :, : SURVEYED // len(rows)].swapaxes(0, 1).reshape(X.shape[1], -1), axis=1)
        deviation, gaps = firsts.std(axis=1, dtype=np.float64), np.diff(firsts, axis=1)
        flat, swing = FLAT * deviation, extremes.swing
        step = np.where(gaps > 0, gaps, np.inf).min(axis=1)

        still = (swing <= STILL * deviation).all(axis=1)
        if still.mean() >= STILL_SHARE:
            stirred = STIRRED * deviation
            # A window that is flat amid motion is a dead one, and says nothing of rest.
            shares = (still[:, None] & (swing < 1.5 * step)).mean(axis=0)
            # Channels with the same step are read alike, so what they show together holds for each.
            alike = np.isclose(step[:, None], step, rtol=SAME_STEP, atol=0)
            may_rest = np.maximum(shares, alike @ shares / alike.sum(axis=1)) >= NEARLY_FLAT_SHARE
        else:
            stirred, may_rest = STILL * deviation, step > COARSE_STEP * deviation
        rest_low = np.where(may_rest, extremes.low.min(axis=0) - deviation, 1)
        rest_high = np.where(may_rest, extremes.high.max(axis=0) + deviation, -1)
        check = cls(*np.array([flat, stirred, rest_low, rest_high], np.float32))

        dead = check.among(extremes)
        silent = (np.median(_shares(dead, domains), axis=0) >= IN_DOMAINS) | (
            _shares(dead, labels).max(axis=0) >= IN_A_CLASS
        )
        return check._replace(flat=np.where(silent | (deviation == 0), np.float32(-1), check.flat))

    def dead(self, X: np.ndarray) -> np.ndarray:
        """Whether each channel of each float32 window is dead, (windows, channels)."""
        dead, suspects = np.zeros(X.shape[:2], bool), _any_flat(X, self.flat)
        if suspects.any():
            dead[suspects] = self.among(Extremes.of(X[suspects]))
        return dead

    def among(self, extremes: Extremes) -> np.ndarray:
        """`dead`, for the windows that have these extremes."""
        swing = extremes.swing
        flat = swing <= self.flat
        frozen = (swing <= np.maximum(self.flat, 0)).all(axis=1)
        calm = (swing <= self.stirred).all(axis=1) & ~frozen
        return flat & ~(calm[:, None] & (extremes.low >= self.rest_low) & (extremes.low <= self.rest_high))


def _shares(marks: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The share of each group's windows that is marked, (groups, channels)."""
    windows, channels = np.nonzero(marks)
    counts = np.zeros((groups.max() + 1, marks.shape[1]))
    np.add.at(counts, (groups[windows], channels), 1)
    return counts / np.bincount(groups)[:, None]
