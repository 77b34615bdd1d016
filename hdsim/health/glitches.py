"""Readings so far from all others that they would ruin a channel's mean and deviation.

A real signal's tail thins out: most readings beyond any level lie just beyond it. Where most of them lie
many times beyond it, they are glitches, unless they are what marks one of the classes.
"""

import numpy as np

from hdsim.health.extremes import Extremes

LEAP = 8  #: A glitch is this many times as far from the median as the readings that it leaves behind.
MOST = 0.05  #: The tail that is searched, as a share of a channel's readings.
SPOTS = 1024  #: Readings of each channel from which to tell that it is not worth searching.
#: Peaks mark a class if this share of its windows have one, and other windows far less often.
MARKED, RARER = 0.25, 4


def without_glitches(X: np.ndarray, labels: np.ndarray, extremes: Extremes) -> tuple[np.ndarray, np.ndarray]:
    """`X`, or a copy with its glitches set to their channel's median; and each channel's count."""
    repaired, counts = X, np.zeros(X.shape[1], np.int64)
    for channel in _suspects(X, extremes):
        readings = X[:, channel].astype(np.float64)
        centre = np.median(readings)
        distances = np.abs(readings - centre)
        glitches = distances > LEAP * _sound_reach(distances)
        if glitches.any() and not _marks_a_class(glitches.max(axis=1), labels):
            repaired = X.copy() if repaired is X else repaired
            repaired[:, channel][glitches] = centre
            counts[channel] = np.count_nonzero(glitches)
    return repaired, counts


def _suspects(X: np.ndarray, extremes: Extremes) -> np.ndarray:
    """The channels whose windows' peaks show half the leap. Searching the others would be time wasted."""
    windows, times = np.random.default_rng(0).integers(0, [[len(X)], [X.shape[2]]], (2, SPOTS))
    spots = X[windows, :, times].T.astype(np.float64)
    centre = np.median(spots, axis=1, keepdims=True)
    tail_start = np.quantile(np.abs(spots - centre), 1 - MOST, axis=1, keepdims=True)
    peaks = np.maximum(np.maximum(extremes.high.T - centre, centre - extremes.low.T), tail_start, order="C")
    peaks = np.hstack([np.sort(peaks, axis=1)[:, ::-1], tail_start])
    return np.flatnonzero(_left_behind(peaks, LEAP / 2).any(axis=1))


def _sound_reach(distances: np.ndarray) -> float:
    """The lowest level of the tail that the readings beyond it leave behind."""
    moved = distances[distances > 0]
    count = min(len(moved), int(MOST * len(moved)) + 1)
    tail = np.sort(np.partition(moved, -count)[-count:])[::-1] if count else moved
    return tail[_left_behind(tail, LEAP)].min(initial=np.inf)


def _left_behind(descending: np.ndarray, leap: float) -> np.ndarray:
    """Whether half the values before each one are `leap` times as large."""
    return descending[..., np.arange(descending.shape[-1]) // 2] > leap * descending


def _marks_a_class(struck: np.ndarray, labels: np.ndarray) -> bool:
    hits = np.bincount(labels, struck)
    shares = hits / np.bincount(labels)
    return bool(((hits > 2) & (shares >= MARKED) & (shares >= RARER * shares.min())).any())
