"""Rows that a logger wrote twice, and those that its counter shows to be lost."""

from collections.abc import Sequence

import numpy as np

from hdsim.data.windows import LONGEST_FILL

#: Fewer steps than this do not show that a column counts.
_FEWEST_COUNTS = 20
_LONG_COUNT, _HIGHEST_COUNT = 64, 1 << 53
#: If every row is written twice, at most half of those that share a time differ.
_UNLIKE = 0.6


def repeated_rows(times: np.ndarray, values: np.ndarray, names: Sequence[np.ndarray | None]) -> np.ndarray:
    """The rows that have the time, values and `names` of an earlier one.

    A resting sensor on a coarse clock repeats itself too, but it does so as often from one time to the next.
    """
    renamed = np.zeros(len(times) - 1, bool)
    for codes in names:
        if codes is not None:
            renamed |= codes[1:] != codes[:-1]
    if not (times[1:] <= times[:-1])[~renamed].any():
        return np.empty(0, int)
    order = np.lexsort((times, np.r_[0, renamed.cumsum()]))
    times, bits = times[order], values.view(np.int32)[order]
    tied, unlike = (times[1:] == times[:-1]) & ~renamed, (bits[1:] != bits[:-1]).any(axis=1)
    twice = tied.any() and not tied.all() and unlike[tied].mean() < _UNLIKE * unlike[~tied].mean()
    return order[1:][tied & ~unlike & twice]


def rows_per_count(values: np.ndarray) -> int:
    """1 for a column that counts samples, a packet's length for one that counts packets, and otherwise 0."""
    steps = values[1:] - values[:-1]
    if (ones := np.count_nonzero(steps == 1)) < _FEWEST_COUNTS:
        return 0
    lengths = np.diff(moves := np.flatnonzero(steps))
    usual = int(np.median(lengths))
    return usual if 3 * min(ones, np.count_nonzero(lengths == usual)) > 2 * len(moves) else 0


def unwrapped(counts: np.ndarray) -> np.ndarray:
    """A counter as if it never began again. Its highest value is followed by its lowest."""
    rows, known = np.arange(len(counts)), np.abs(counts) < _HIGHEST_COUNT
    counts = counts if known.all() else np.interp(rows, rows[known], counts[known]).round()
    steps = np.diff(counts, prepend=counts[0])
    reached = counts[steps == 1]  # which no stray value is
    period = np.ptp(reached) + 2
    wraps = steps < -min(LONGEST_FILL, period / 4)
    # A long count that ends early was started afresh. It gains a second period, so that nothing is filled in.
    afresh = wraps & (counts < reached.min()) & (steps + period > 1) & (period > _LONG_COUNT)
    return counts + period * (wraps.cumsum() + afresh.cumsum())


def skipped_counts(counts: np.ndarray) -> np.ndarray:
    """How many counts are missing after each row but the last. One that comes late is not."""
    still_to_come = np.minimum.accumulate(counts[::-1])[::-1]
    return (still_to_come[1:] - np.maximum.accumulate(counts)[:-1] - 1).clip(0)
