"""Overlap among windows that were each rounded, filtered, tapered or given noise after they were cut.

No hash survives that. So a sample of windows is slid along the beginnings of the others of their class, to
see whether they fit one of them far better than chance and the repetition of a movement explain.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

#: Shorter windows hold too little to be matched.
FEWEST_SAMPLES = 16
_PROBES = 128
_CHANNELS = 8
#: A fit's misfit as a share of the next best's: enough if many windows agree on the shift, and enough alone.
_BETTER, _FAR_BETTER = 0.9, 0.25
#: Fits that a few windows may have by chance, beyond the share that is asked for.
_CHANCE_FITS = 5
#: Samples by which noise may move the best fit.
_SLIP = 2
_ROUNDING = 1e-5
#: Below this share of its peak, a taper has left too little of a sample to restore.
_FADED = 0.1


class Overlap(NamedTuple):
    """`hop` is the fewest samples between the starts of two rows, or None if the rows are out of order."""

    hop: int | None


def altered_overlap(X: np.ndarray, y: np.ndarray, distinct: np.ndarray, ends: np.ndarray) -> Overlap | None:
    """How the windows `ends`, which have no known successor, overlap others of `distinct`, if they do."""
    probes = np.random.default_rng(0).permutation(ends)[:_PROBES]
    if (overlap := _overlap(X, y, distinct, probes)) or (middles := _untapered(X)) is None:
        return overlap
    return _overlap(middles, y, distinct, probes)


def _overlap(X: np.ndarray, y: np.ndarray, distinct: np.ndarray, probes: np.ndarray) -> Overlap | None:
    best, second, partners = _fits(X, y, distinct, probes)
    best, second = best + _ROUNDING, second + _ROUNDING
    # Windows that begin at the same phase of a movement fit best unshifted, and do not overlap.
    rival = np.minimum(second, best[:, :1])
    before, after = np.roll(best, 1, axis=1), np.roll(best, -1, axis=1)
    after[:, -1] = best[:, -3]  # the last shift has as many rivals as the others
    fits = (best < _BETTER * rival) & (best < before) & (best < after)
    votes = fits.sum(axis=0)
    # If all begin at one phase, whole periods fit as well as no shift does, and win by chance half the time.
    in_phase = np.median(best[:, 0]) < np.median(best) / 2
    by_chance = len(probes) / 2 if in_phase else np.median(votes)
    fits &= votes >= by_chance + len(probes) / 6 + _CHANCE_FITS
    if not fits.any():  # no hop is common to all, or every shift is a multiple of it
        fits = best < _FAR_BETTER * rival
        if fits.any(axis=1).sum() < len(probes) / 2 + _CHANCE_FITS:
            return None
    fitted = np.flatnonzero(fits.any(axis=1))
    shifts = fits[fitted].argmax(axis=1)
    steps = partners[fitted, shifts] - probes[fitted]
    hops = shifts / np.maximum(steps, 1)
    # In order, a partner is the next row, or as many rows on as the hop goes into the shift.
    follows = (steps == 1) | (np.abs(steps * max(1, np.median(hops)) - shifts) <= _SLIP)
    if follows.mean() < 2 / 3:
        return Overlap(hop=None)
    return Overlap(hop=max(1, int(np.quantile(hops[follows], 0.1))))


def _untapered(X: np.ndarray) -> np.ndarray | None:
    """The middles of windows that all fade towards both ends, as under a Hann taper, with that undone."""
    power = np.einsum("wct,wct->ct", X, X, dtype=float)
    taper = np.sqrt((power / np.maximum(power.max(axis=1, keepdims=True), np.finfo(float).tiny)).mean(axis=0))
    clear = taper > _FADED * taper.max()
    if clear[0] or clear[-1] or clear.sum() < FEWEST_SAMPLES:
        return None
    return X[:, :, clear] / taper[clear]


def _fits(
    X: np.ndarray, y: np.ndarray, distinct: np.ndarray, probes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each probe and shift: the two least misfits of another window's beginning, and the best window."""
    _, channels, samples = X.shape
    length = max(FEWEST_SAMPLES // 2, samples // 4)
    used = np.linspace(0, channels - 1, min(channels, _CHANNELS), dtype=int)
    best, second = np.ones((2, len(probes), samples - length + 1))
    partners = np.zeros(best.shape, int)
    for label in np.unique(y[probes]):
        others = distinct[y[distinct] == label]
        if len(others) < 3:
            continue
        beginnings = _shapes(X[others[:, None], used, :length])
        for place in np.flatnonzero(y[probes] == label):
            stretches = sliding_window_view(X[probes[place], used], length, axis=1).swapaxes(0, 1)
            misfits = 1 - _shapes(stretches) @ beginnings.T
            misfits[:, others == probes[place]] = np.inf
            partners[place] = others[misfits.argmin(axis=1)]
            best[place], second[place] = np.partition(misfits, 1, axis=1)[:, :2].T
    return best, second, partners


def _shapes(stretches: np.ndarray) -> np.ndarray:
    """Unit vectors that are free of each channel's gain and offset. A flat stretch gives zeros."""

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(float).tiny)

    centred = stretches - stretches.mean(axis=2, keepdims=True, dtype=float)
    return unit(unit(centred).reshape(len(centred), -1)).astype(np.float32)
