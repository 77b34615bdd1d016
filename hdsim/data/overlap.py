"""Finding, from their values alone, which windows were cut from the same samples.

The end of each window is compared with the beginning of every other, longest overlap first, by hashes
that cost one subtraction for any length. The windows that match form chains.
"""

import numpy as np

#: An overlap in which the readings change this often is no coincidence.
_TELLING_CHANGES = 20
_ODD = np.uint64(0x9E3779B97F4A7C15)


def positions(X: np.ndarray) -> np.ndarray:
    """Where each window begins on one line of samples, on which only windows that share samples overlap.

    Windows may be in any order, and each may have been scaled and offset by itself. Chains of
    overlapping windows keep the order of their earliest members in `X`.
    """
    count, _, samples = X.shape
    values = _Hashes(np.add(X, 0, dtype=np.float32).view(np.uint32))  # the sum has no -0
    # A gain and an offset keep these patterns. Rounding may level a step, which spoils only one of them.
    rises, falls = _Hashes(X[:, :, 1:] > X[:, :, :-1]), _Hashes(X[:, :, 1:] < X[:, :, :-1])

    _, first, same = np.unique(values.heads(0), return_index=True, return_inverse=True)
    original = first[same]
    copies = np.flatnonzero(original != np.arange(count))
    alike = copies[_changes(X[copies] if samples > 1 else X[copies].mT) < _TELLING_CHANGES]
    original[alike] = alike

    following, shifts = np.full(count, -1), np.full(count, samples)
    tails = heads = distinct = np.flatnonzero(original == np.arange(count))
    for shift in range(1, samples):
        for hashes in (values, rises, falls):
            earlier, later = _sole_matches(hashes, shift, tails, heads)
            if not len(earlier):
                continue
            ends, beginnings = X[earlier, :, shift:], X[later, :, :-shift]
            sure = _changes(ends) >= _TELLING_CHANGES
            if hashes is not values:
                sure &= _proportional(ends, beginnings)
            elif len(np.unique(values.heads((shift + samples) // 2)[distinct])) == len(distinct):
                sure[:] = True  # readings so fine that not even half as many repeat by chance
            earlier, later = earlier[sure], later[sure]
            following[earlier], shifts[earlier] = later, shift
            tails, heads = np.setdiff1d(tails, earlier, True), np.setdiff1d(heads, later, True)
    return _laid_out(following.tolist(), shifts.tolist(), distinct.tolist())[original]


class _Hashes:
    """Polynomial hashes of the beginnings and ends of integer windows, modulo 2**64."""

    def __init__(self, codes: np.ndarray) -> None:
        count, channels, samples = codes.shape
        mixed = np.zeros((count, samples), np.uint64)
        for channel in range(channels):
            mixed += codes[:, channel]
            mixed *= _ODD
            mixed ^= mixed >> 32
        self._powers = np.full(samples + 1, _ODD).cumprod()
        self._sums = np.zeros((samples + 1, count), np.uint64)
        np.cumsum(mixed.T * self._powers[:-1, None], axis=0, out=self._sums[1:])

    def heads(self, shift: int) -> np.ndarray:
        """Of all but the last `shift` samples of each window."""
        return self._sums[-1 - shift] * self._powers[shift]

    def tails(self, shift: int) -> np.ndarray:
        """Of all but the first `shift` samples of each window."""
        return (self._sums[-1] - self._sums[shift]) * _ODD


def _sole_matches(
    hashes: _Hashes, shift: int, tails: np.ndarray, heads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs in which the later window begins as the earlier ends, and neither has another such partner."""

    def sole(keys: np.ndarray, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys, first, counts = np.unique(keys[windows], return_index=True, return_counts=True)
        return keys[counts == 1], windows[first[counts == 1]]

    (ends, earlier), (beginnings, later) = sole(hashes.tails(shift), tails), sole(hashes.heads(shift), heads)
    _, left, right = np.intersect1d(ends, beginnings, assume_unique=True, return_indices=True)
    apart = earlier[left] != later[right]
    return earlier[left[apart]], later[right[apart]]


def _changes(X: np.ndarray) -> np.ndarray:
    return (X[:, :, 1:] != X[:, :, :-1]).sum(axis=(1, 2))


def _proportional(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether each pair of stretches differs only by a gain and an offset for each channel."""

    def spanning_one(X: np.ndarray) -> np.ndarray:
        X = X / 2 - X.min(axis=2, keepdims=True) / 2
        return X / np.maximum(X.max(axis=2, keepdims=True), np.finfo(np.float32).tiny)

    close = (np.abs(spanning_one(first) - spanning_one(second)) < 1e-3).all(axis=(1, 2))
    return close & (first.shape[2] > 3)  # a gain and an offset fit any two samples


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
