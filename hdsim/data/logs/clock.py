"""What a clock says about its rows.

A device takes its samples evenly, and the clock tells when they were written down. So a step that is too long
means lost samples only if the clock stays ahead afterwards. Jitter, bursts and late samples are made up for.
"""

import statistics
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data.logs.units import guessed_unit
from hdsim.data.windows import LONGEST_FILL

#: Steps or rates within this share of each other are alike.
_ALIKE = 0.2
#: The rows within which a clock must catch up, and for which a new rate must last.
_PATIENCE = 64
#: Cutting at this many short losses costs little. More are filled in, or few windows would be left.
_RARE_LOSSES = 2
_BURST_ROWS, _BURST_SECONDS = 128, 1.5
_PERIODS = np.array([60, 3600, 86_400, 60_000, 3_600_000, 86_400_000, *2.0 ** np.arange(8, 49)])
_SHORTEST_TIMER = 1 << 16


class Piece(NamedTuple):
    """Rows `start` to `end` are samples `step` apart, give or take the share `doubt`.

    Where some were lost, `places` gives each row's number among all that were taken.
    """

    start: int
    end: int
    step: float | None = None
    doubt: float = 0
    places: np.ndarray | None = None


class _Pace(NamedTuple):
    step: float  # from one sample to the next
    wait: float  # the longest step that is usual, as between bursts
    steady: bool  # whether single lost samples show


def mended(times: np.ndarray) -> np.ndarray:
    """`times` without missing values, single stray values and wraps."""
    known = np.abs(times) < 1e30
    if not known.all():
        times = times[np.maximum.accumulate(np.where(known, np.arange(len(times)), known.argmax()))]
    steps = np.diff(times)
    back = np.flatnonzero(steps < 0)
    if not len(back) or not (pace := _pace(steps[:: len(steps) // 50_000 * 2 + 1], times[0])):
        return times
    times, usual = times.copy(), 3 * pace.wait
    for stray in (back[back > 0], back[back < len(steps) - 1] + 1):
        across = times[stray + 1] - times[stray - 1]
        stray = stray[(across >= 0) & (across <= usual) & (np.abs(steps[stray]) > usual)]
        times[stray] = (times[stray - 1] + times[stray + 1]) / 2
    # A clock that began at zero and returns there after a round time is more likely a series of captures.
    periods = _PERIODS[(_PERIODS >= _SHORTEST_TIMER) | (abs(times[0]) > usual)]
    jumps = np.zeros(len(times))
    for period in periods[periods > _PATIENCE * pace.wait]:
        step = times[back + 1] - times[back] + period
        jumps[back[(step >= 0) & (step <= usual)] + 1] = period
    return times + jumps.cumsum() if jumps.any() else times


def even_pieces(times: np.ndarray, starts: list[int], name: str) -> Iterator[Piece]:
    """The unbroken stretches of one rate. One begins at each of `starts`, whatever the clock says."""
    steps = np.diff(times)
    changes = np.array(starts[1:], int) - 1
    if len(steps) and (usual := statistics.median(steps[:: len(steps) // 100 + 1].tolist())) > 0:
        # Most clocks are exact but for a few long gaps, and need no closer look.
        odd = (steps < 0.9 * usual) | (steps > 1.1 * usual)
        odd[changes] = False
        if odd.sum() < len(steps) / _BURST_ROWS / 2 and (np.abs(steps[odd]) > 2 * LONGEST_FILL * usual).all():
            odd[changes] = True
            for start, end in _between(0, len(times), odd):
                count = end - start - 1
                yield Piece(start, end, float(times[end - 1] - times[start]) / count if count else None)
            return
    steps[changes] = 0
    if np.count_nonzero(steps < 0) > max(1, int(np.count_nonzero(steps > 0))):
        raise InputError(f"time mostly runs backwards in {name}; sort the rows by subject, then by time")
    for start, end in pairwise([*starts, len(times)]):
        yield from _pieces(times, steps, start, end)


def counted_pieces(lost: np.ndarray, starts: list[int]) -> Iterator[Piece]:
    """As `even_pieces`, for rows without a clock, given the samples `lost` after each but the last."""
    for start, end in pairwise([*starts, len(lost) + 1]):
        for first, places in _unbroken(start, lost[start : end - 1]):
            yield Piece(first, first + len(places), places=places if places[-1] >= len(places) else None)


def smoothed(times: np.ndarray, step: float) -> np.ndarray:
    """When the samples of one piece were taken: its clock without the jitter and bursts."""
    from scipy.ndimage import uniform_filter1d

    even = times[0] + step * np.arange(len(times))
    return np.maximum.accumulate(even + uniform_filter1d(times - even, 2 * _PATIENCE + 1))


def _pieces(times: np.ndarray, all_steps: np.ndarray, start: int, end: int) -> Iterator[Piece]:
    steps = all_steps[start : end - 1]
    pace = _pace(steps, times[start])
    restarts = steps < (-max(LONGEST_FILL * pace.step, 2 * pace.wait) if pace else 0)
    if restarts.any():
        for first, last in _between(start, end, restarts):
            yield from _pieces(times, all_steps, first, last)
        return
    if pace is None:
        yield Piece(start, end)
        return

    lost = _lost_samples(times[start:end], steps, pace)
    if not pace.steady:
        lost[lost <= LONGEST_FILL] = 0
    for first, places in _unbroken(start, lost):
        last = first + len(places)
        for low, high in pairwise([0, *_rate_changes(times[first:last], places, pace), last - first]):
            own = places[low:high] - places[low]
            step = _step(times[first + low : first + high], own, pace)
            doubt = (_ALIKE if pace.steady else 2) * pace.wait / (step * len(own))
            yield Piece(first + low, first + high, step, doubt, own if own[-1] >= len(own) else None)


def _unbroken(start: int, lost: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The first row of each stretch between gaps, and each of its rows' number among the samples taken."""
    long = lost > LONGEST_FILL
    gaps = long if np.count_nonzero(lost[~long]) > _RARE_LOSSES else lost > 0
    for first, last in _between(0, len(lost) + 1, gaps):
        places = np.arange(last - first)
        places[1:] += lost[first : last - 1].cumsum().astype(int)
        yield start + first, places


def _between(start: int, end: int, cuts: np.ndarray) -> Iterator[tuple[int, int]]:
    return pairwise([start, *(np.flatnonzero(cuts) + start + 1).tolist(), end])


def _pace(steps: np.ndarray, first: float) -> _Pace | None:
    ordered = np.sort(steps)
    rising, tenth = ordered[ordered.searchsorted(0, "right") :], -(-len(steps) // 10)
    if not len(rising):
        return None
    # The median serves clocks coarser than the sampling; the 90th percentile, clocks that jitter.
    median = rising[(len(rising) - 1) // 2]
    wait = max(median, rising[max(0, len(rising) - 1 - tenth)])
    # Long bursts have few waits, which are short, yet take most of the time.
    bounds = rising.searchsorted([LONGEST_FILL * wait, _BURST_SECONDS / guessed_unit(median, first)], "right")
    waits = rising[bounds[0] : bounds[1]]
    if len(waits) >= max(3, len(steps) / _BURST_ROWS) and waits.sum() > 4 * rising[: bounds[0]].sum():
        wait = waits[len(waits) // 2]
    low, high = (1 - _ALIKE) * median, (1 + _ALIKE) * median
    steady = wait <= high and ordered[min(tenth, len(steps) - 1)] >= low
    limits = (low, high) if steady else (-2 * wait, 3 * wait)
    step = ordered[ordered.searchsorted(limits[0]) : ordered.searchsorted(limits[1], "right")].mean()
    return _Pace(step if step > 0 else median, wait, steady)


def _lost_samples(times: np.ndarray, steps: np.ndarray, pace: _Pace) -> np.ndarray:
    """For each step, by how many samples the clock gets ahead of the rows there and stays so."""
    lost, long = np.zeros(len(steps)), np.flatnonzero(steps > 1.5 * pace.wait)
    ahead = steps[long] - pace.step
    if len(long) and steps.min() < (1 - _ALIKE) * pace.step:
        from scipy.ndimage import maximum_filter1d, minimum_filter1d

        reach = int(min(max(_PATIENCE, 2 * pace.wait / pace.step), len(times)))
        lead = np.pad(times - times[0] - pace.step * np.arange(len(times)), reach, "edge")
        # The least and the most lead over the rows from each one on.
        least, most = (
            bound(lead, reach, origin=-(reach // 2)) for bound in (minimum_filter1d, maximum_filter1d)
        )
        before, after = long + 1, long + 1 + reach
        if pace.steady:
            ahead = np.minimum(ahead, least[after] - most[before])
        else:
            ahead = np.minimum.reduce([ahead, least[after] - least[before], most[after] - most[before]])
    lost[long] = (ahead / pace.step).round().clip(0)
    return lost


def _rate_changes(times: np.ndarray, places: np.ndarray, pace: _Pace) -> list[int]:
    """The rows at which another rate begins. The clock is followed by straight lines, split where worst."""
    lines, pending = [], [(0, len(times) - 1)]
    while pending:
        low, high = pending.pop()
        if high - low < _PATIENCE:
            continue
        step = (times[high] - times[low]) / (places[high] - places[low])
        error = np.abs(times[low:high] - times[low] - step * (places[low:high] - places[low]))
        if error[worst := int(error.argmax())] > LONGEST_FILL * pace.wait:
            pending += [(low + worst, high), (low, low + worst)]
        else:
            lines.append((low, step))
    return [row for (_, old), (row, new) in pairwise(lines) if abs(new - old) > _ALIKE * min(new, old)]


def _step(times: np.ndarray, places: np.ndarray, pace: _Pace) -> float:
    """The mean step, measured between rows that each begin a burst or a tick of the clock."""
    first, last = 0, len(times) - 1
    if not pace.steady and len(ticks := np.flatnonzero(np.diff(times) > pace.wait / 2) + 1) > 1:
        first, last = ticks[0], ticks[-1]
    elapsed = times[last] - times[first]
    return float(elapsed / (places[last] - places[first]) if elapsed > 0 else pace.step)
