"""Putting overlapping windows back in order.

The end of each window is compared with the beginning of every other, longest overlap first. The windows that
match form chains.
"""

import numpy as np

from hdsim.data.overlap.stretches import TELLING_CHANGES, Hashes, candidates, changes, proportional


def positions(X: np.ndarray) -> np.ndarray:
    """Where each window begins on one line of samples, on which only windows that share samples overlap.

    Windows may be in any order, and each may have been scaled and offset by itself. Chains of
    overlapping windows keep the order of their earliest members in `X`.
    """
    count, _, samples = X.shape
    values = Hashes.of_values(X)
    # Rounding may level a step, which spoils only one of these.
    rises, falls = Hashes.of_rises(X), Hashes.of_rises(-X)

    _, first, same = np.unique(values.heads(0), return_index=True, return_inverse=True)
    original = first[same]
    copies = np.flatnonzero(original != np.arange(count))
    alike = copies[changes(X[copies] if samples > 1 else X[copies].mT) < TELLING_CHANGES]
    original[alike] = alike

    following, shifts = np.full(count, -1), np.full(count, samples)
    tails = heads = distinct = np.flatnonzero(original == np.arange(count))
    for shift in range(1, samples):
        for hashes in (values, rises, falls):
            earlier, later = _sole_matches(hashes, shift, tails, heads)
            if not len(earlier):
                continue
            ends, beginnings = X[earlier, :, shift:], X[later, :, :-shift]
            sure = changes(ends) >= TELLING_CHANGES
            if hashes is not values:
                sure &= proportional(ends, beginnings)
            elif len(np.unique(values.heads((shift + samples) // 2)[distinct])) == len(distinct):
                sure[:] = True  # readings so fine that not even half as many repeat by chance
            earlier, later = earlier[sure], later[sure]
            following[earlier], shifts[earlier] = later, shift
            tails, heads = np.setdiff1d(tails, earlier, True), np.setdiff1d(heads, later, True)
    return _laid_out(following.tolist(), shifts.tolist(), distinct.tolist())[original]


def _sole_matches(
    hashes: Hashes, shift: int, tails: np.ndarray, heads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs in which the later window begins as the earlier ends, and neither has another such partner."""

    def sole(keys: np.ndarray, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys, first, counts = np.unique(keys, return_index=True, return_counts=True)
        return keys[counts == 1], windows[first[counts == 1]]

    ends, beginnings = hashes.tails(shift)[tails], hashes.heads(shift)[heads]
    left, right = candidates(ends, beginnings)
    (ends, earlier), (beginnings, later) = (
        sole(ends[left], tails[left]),
        sole(beginnings[right], heads[right]),
    )
    _, left, right = np.intersect1d(ends, beginnings, assume_unique=True, return_indices=True)
    apart = earlier[left] != later[right]
    return earlier[left[apart]], later[right[apart]]


def _laid_out(following: list[int], shifts: list[int], windows: list[int]) -> np.ndarray:
    """Each window's start when the chains lie end to end. A chain that closes on itself is cut open."""
    preceding = {later: earlier for earlier, later in enumerate(following)}
    starts, place = [-1] * len(following), 0
    for member in windows:
        window = member
        while starts[member] < 0 and preceding.get(window, member) != member:
            window = preceding[window]
        while window >= 0 and starts[window] < 0:
            starts[window], place = place, place + shifts[window]
            window = following[window]
    return np.array(starts)
