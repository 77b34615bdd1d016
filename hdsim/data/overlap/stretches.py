"""Comparing the end of one window with the beginning of another."""

from collections.abc import Callable
from typing import Self

import numpy as np

#: An overlap in which the readings change this often is no coincidence.
TELLING_CHANGES = 20
_ODD = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 256
#: One in 2 ** this of the hashes that have no partner gets through the sieve.
_SIEVE_BITS = 4


class Hashes:
    """Polynomial hashes of the beginnings and ends of windows, `coded` as integers, modulo 2**64.

    Each costs one subtraction, whatever its length.
    """

    def __init__(self, X: np.ndarray, coded: Callable[[np.ndarray], np.ndarray]) -> None:
        count, (_, channels, samples) = len(X), coded(X[:1]).shape
        weights = np.random.default_rng(0).integers(2**64, size=channels, dtype=np.uint64) | np.uint64(1)
        self._powers = np.full(samples + 1, _ODD).cumprod()
        self._sums = np.zeros((samples + 1, count), np.uint64)
        for first in range(0, count, _BLOCK):  # a block stays in the cache
            block = slice(first, first + _BLOCK)
            mixed = np.einsum("wcs,c->ws", coded(X[block]), weights)
            mixed ^= mixed >> 32
            self._sums[1:, block] = (mixed * self._powers[:-1]).cumsum(axis=1).T

    @classmethod
    def of_values(cls, X: np.ndarray) -> Self:
        return cls(X, _bits)

    @classmethod
    def of_rises(cls, X: np.ndarray) -> Self:
        """Of where the readings rise, which a gain and an offset do not change."""
        return cls(X, lambda X: X[:, :, 1:] > X[:, :, :-1])

    def heads(self, shift: int) -> np.ndarray:
        """Of all but the last `shift` samples of each window."""
        return self._sums[-1 - shift] * self._powers[shift]

    def tails(self, shift: int) -> np.ndarray:
        """Of all but the first `shift` samples of each window."""
        return (self._sums[-1] - self._sums[shift]) * _ODD


def candidates(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places in two arrays of hashes of all that they have in common, and of a few more.

    Hashes are sieved by their top bits, which is far quicker than sorting them all.
    """
    bits = len(second).bit_length() + _SIEVE_BITS
    first, second = ((keys >> (64 - bits)).view(np.int64) for keys in (first, second))
    in_first, in_second = np.zeros((2, 1 << bits), bool)
    in_second[second] = True
    left = np.flatnonzero(in_second[first])
    in_first[first[left]] = True
    return left, np.flatnonzero(in_first[second])


def changes(X: np.ndarray) -> np.ndarray:
    """How often a reading of each stretch differs from the one before."""
    return (X[:, :, 1:] != X[:, :, :-1]).sum(axis=(1, 2))


def varied(X: np.ndarray) -> np.ndarray:
    """Whether each stretch changes in so many different ways that no other sensor would repeat it.

    A change counts once for each pair of readings that leads up to it, so flicker adds next to nothing.
    """
    codes = _bits(X).astype(np.uint64)
    before = np.concatenate([codes[:, :, :1], codes[:, :, :-1]], axis=2)
    ways = (before[:, :, :-1] * _ODD + before[:, :, 1:]) * _ODD + codes[:, :, 1:]
    ways[codes[:, :, 1:] == codes[:, :, :-1]] = 0
    ways.sort(axis=2)
    return np.count_nonzero(np.diff(ways, axis=2, prepend=np.uint64(0)), axis=(1, 2)) >= TELLING_CHANGES


def proportional(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether each pair of stretches differs only by a gain and an offset for each channel."""

    def spanning_one(X: np.ndarray) -> np.ndarray:
        X = X / 2 - X.min(axis=2, keepdims=True) / 2
        return X / np.maximum(X.max(axis=2, keepdims=True), np.finfo(np.float32).tiny)

    close = (np.abs(spanning_one(first) - spanning_one(second)) < 1e-3).all(axis=(1, 2))
    return close & (first.shape[2] > 3)  # a gain and an offset fit any two samples


def _bits(X: np.ndarray) -> np.ndarray:
    return np.add(X, 0, dtype=np.float32).view(np.uint32)  # the sum has no -0
