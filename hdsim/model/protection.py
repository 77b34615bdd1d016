"""Check bits for one stored word: none, even parity, or SEC-DED (extended Hamming)."""

from functools import cache

import numpy as np

PROTECTIONS = ("none", "parity", "secded")


@cache
def hamming_columns(width: int) -> tuple[int, ...]:
    """The syndrome of each data bit: 3, 5, 6, 7, 9 and on, skipping powers of two."""
    return tuple([n for n in range(3, 2 * width + 4) if n & (n - 1)][:width])


def check_width(protect: str, width: int) -> int:
    """How many check bits follow `width` data bits."""
    return {"none": 0, "parity": 1, "secded": hamming_columns(width)[-1].bit_length() + 1}[protect]


def _parity(bits: np.ndarray) -> np.ndarray:
    return np.bitwise_xor.reduce(bits, axis=-1, keepdims=True)


def _syndrome(bits: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.bitwise_xor.reduce(bits * columns.astype(np.uint8), axis=-1, keepdims=True)


def protect_words(protect: str, data: np.ndarray) -> np.ndarray:
    """Append check bits to words given as (..., width) arrays of 0 and 1."""
    width = data.shape[-1]
    if protect == "secded":
        places = np.arange(check_width(protect, width) - 1, dtype=np.uint8)
        data = np.concatenate(
            [data, _syndrome(data, np.array(hamming_columns(width))) >> places & 1], axis=-1
        )
    return data if protect == "none" else np.concatenate([data, _parity(data)], axis=-1)


def recover_words(protect: str, stored: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The data bits of each stored word after correction, and whether the word is known to be bad."""
    data = stored[..., :width]
    if protect == "none":
        return data, np.zeros(stored.shape[:-1], bool)
    odd = _parity(stored).astype(bool)
    if protect == "parity":
        return data, odd[..., 0]
    columns = np.array([*hamming_columns(width), *(1 << np.arange(stored.shape[-1] - width - 1)), 0])
    syndrome = _syndrome(stored, columns)
    culprit = odd & (syndrome == columns)
    bad = np.where(odd[..., 0], ~culprit.any(axis=-1), syndrome[..., 0] != 0)
    return data ^ culprit[..., :width], bad
