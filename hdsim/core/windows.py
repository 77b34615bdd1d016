"""What an array of windows must be."""

import numpy as np
from numpy.typing import ArrayLike

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.core.threads import batches, in_threads


def as_windows(X: ArrayLike) -> np.ndarray:
    """View `X` as (windows, channels, samples). A table of feature vectors has one sample a channel."""
    if hasattr(X, "toarray"):
        raise InputError("X must be dense, got a sparse matrix; pass X.toarray()")
    try:
        windows = np.asarray(X)
        if windows.dtype.kind not in "fiubc":
            windows = windows.astype(np.float32, casting="unsafe" if windows.dtype == object else "same_kind")
    except TypeError, ValueError:
        raise InputError("X must be real numbers in windows of one shape") from None
    if windows.dtype.kind == "c":
        raise InputError("Complex data not supported: X must be real numbers; give each part a channel")
    shape = windows.shape
    if windows.ndim == 2:
        windows = windows[:, :, None]
    if windows.ndim != 3 or 0 in shape:
        remedy = "" if 0 in shape else ". Reshape your data"
        raise InputError(f"X must have the shape (windows, channels, samples), none 0, got {shape}{remedy}")
    check_limit("channels", windows.shape[1])
    check_limit("samples per window", windows.shape[2])
    check_limit("values per window", windows.shape[1] * windows.shape[2])
    return windows


def as_samples(samples: ArrayLike, channels: int, first: int) -> np.ndarray:
    """Float32 (samples, channels), maybe none or just one. Errors number them from `first`."""
    try:
        with np.errstate(over="ignore"):
            rows = np.asarray(samples).astype(np.float32, casting="same_kind")
    except TypeError, ValueError:
        raise InputError("samples must be real numbers, in rows of one length") from None
    if rows.ndim == 1 and (len(rows) in (0, channels) or channels == 1):
        rows = rows.reshape(-1, channels)
    if rows.ndim != 2 or rows.shape[1] != channels:
        raise InputError(f"samples must have the shape (samples, {channels} channels), got {rows.shape}")
    if not np.isfinite(rows).all():
        row, channel = np.argwhere(~np.isfinite(rows))[0]
        raise InputError(
            f"sample {first + row:,} holds {rows[row, channel]} in channel {channel}, so none of this "
            "chunk was taken; fill it, or call flush() at the gap"
        )
    return rows


def check_finite(X: np.ndarray, first: int = 0) -> None:
    """Refuse what is not finite in float32, naming the place; `first` is the number of X's first window."""

    def check(part: slice) -> None:
        with np.errstate(over="ignore"):
            finite = np.isfinite(X[part].astype(np.float32, copy=False))
        if not finite.all():
            window, channel, sample = np.argwhere(~finite)[0]
            raise InputError(
                f"X holds {X[part][window, channel, sample]} at window {first + part.start + window}, "
                f"channel {channel}, sample {sample}; fill or drop what is NaN or infinite in float32"
            )

    in_threads(check, batches(len(X), X[0].size))
