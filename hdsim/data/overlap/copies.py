"""Samples that stand in two groups of windows, as when one recording is filed under two people."""

import math
from collections.abc import Iterator

import numpy as np

from hdsim.data.overlap.stretches import TELLING_CHANGES, Hashes, candidates, changes, proportional, varied

Pairs = tuple[np.ndarray, np.ndarray]


def shared(X: np.ndarray, groups: np.ndarray) -> Pairs:
    """Windows that share samples with another group, and that group, once for each such pair.

    A copy may be cut at other places. One in other units is found where half a window or more is shared.
    """
    names, numbers = np.unique(groups, return_inverse=True)
    found = np.zeros(0, int)
    if len(names) > 1:
        for windows, partners in _sharing(X, numbers):
            found = np.union1d(found, windows * len(names) + numbers[partners])
    return found // len(names), names[found % len(names)]


def repeat_notes(X: np.ndarray, domains: np.ndarray) -> list[str]:
    """A note for each domain that repeats samples of earlier ones."""
    windows, others = shared(X, domains)
    notes = []
    for domain in np.unique(domains[windows]):
        if (repeats := (domains[windows] == domain) & (others < domain)).any():
            notes.append(
                f"domain {domain} repeats {', '.join(map(str, np.unique(others[repeats])))} in "
                f"{len(np.unique(windows[repeats])):,} of its {np.sum(domains == domain):,} windows; "
                "a fold that tests one does not train on the other's copies"
            )
    return notes


def _sharing(X: np.ndarray, groups: np.ndarray) -> Iterator[Pairs]:
    """Windows, each with a window of another group that has some of its samples."""
    _, channels, samples = X.shape
    values, shortest = Hashes.of_values(X), 1 + math.ceil(TELLING_CHANGES / channels)
    series = X if samples > 1 else X.mT  # features vary along their only axis
    for shift in range(max(1, samples - shortest + 1)):
        for windows, partners, _, _ in _matches(values, shift, groups, series, exact=True):
            yield windows, partners
    if samples == 1:
        return
    rises = Hashes.of_rises(X)
    for shift in range(samples // 2 + 1):
        for windows, partners, own, other in _matches(rises, shift, groups, X, exact=False):
            sure = proportional(X[windows, :, own], X[partners, :, other])
            yield windows[sure], partners[sure]


def _matches(
    hashes: Hashes, shift: int, groups: np.ndarray, X: np.ndarray, *, exact: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, slice, slice]]:
    """Windows and partners whose telling stretches hash alike, with the place of the stretch in each."""
    ends, beginnings = hashes.tails(shift), hashes.heads(shift)
    earlier, later = candidates(ends, beginnings)
    # With the group in a key's low bits, one sort shows whether any two groups meet. Mostly none do.
    low = np.uint64((1 << int(groups.max()).bit_length()) - 1)
    tails = (ends[earlier] & ~low) | groups[earlier].astype(np.uint64)
    heads = (beginnings[later] & ~low) | groups[later].astype(np.uint64)
    ordered = np.sort(np.r_[tails, heads])
    steps = ordered[1:] ^ ordered[:-1]
    meeting = ordered[1:][(steps > 0) & (steps <= low)] & ~low
    if not len(meeting):
        return
    sides = []
    for windows, keys, place in (
        (earlier, tails, slice(shift, None)),
        (later, heads, slice(X.shape[2] - shift)),
    ):
        met = np.isin(keys & ~low, meeting)
        sides.append((windows[met], keys[met], place))

    for (windows, keys, own), (partners, theirs, other) in (sides, sides[::-1]):
        _, first, stretch = np.unique(keys & ~low, return_index=True, return_inverse=True)
        examples = X[windows[first], :, own]
        telling = varied(examples)
        if not exact:  # any two ramps are proportional
            telling &= changes(examples[:, :, 1:] > examples[:, :, :-1]) >= TELLING_CHANGES
        windows, keys = windows[telling[stretch]], keys[telling[stretch]]
        theirs, first = np.unique(theirs, return_index=True)  # one partner from each group
        left, right = _joined(keys & ~low, theirs & ~low)
        windows, partners = windows[left], partners[first[right]]
        across = groups[windows] != groups[partners]
        yield windows[across], partners[across], own, other


def _joined(keys: np.ndarray, ordered: np.ndarray) -> Pairs:
    """Every pair of places at which `keys` equals the sorted array `ordered`."""
    low, high = ordered.searchsorted(keys), ordered.searchsorted(keys, "right")
    left = np.repeat(np.arange(len(keys)), high - low)
    return left, low[left] + np.arange(len(left)) - left.searchsorted(left)
