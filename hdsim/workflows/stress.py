"""Windows as tilted, failing or poorer sensors would have given them. Each window is strained on its own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hdsim.core.plain import plain
from hdsim.data import Dataset
from hdsim.model.front_end import AXES, FrontEnd
from hdsim.training.orientation import front_end_for
from hdsim.training.variation import varied

TILTS = (15, 30)  #: degrees
GAIN_ERRORS = NOISES = LOSSES = (0.1, 0.3)
_MEASURED_WINDOWS = 512


def stressed(data: Dataset, triples: Any = None) -> Iterator[tuple[str, np.ndarray]]:
    """The name of each strain, and the windows under it. Only data with triples can be tilted."""
    X, rng = np.ascontiguousarray(data.X, np.float32), np.random.default_rng(0)
    count, channels, _ = X.shape
    front_end, _ = front_end_for("roughly-fixed", plain(triples), data.channels, X)
    if front_end.units:
        for degrees in TILTS:
            yield f"tilt {degrees} degrees", tilted(X, front_end, degrees, rng)
        yield "any rotation", tilted(X, front_end, None, rng)
    dead = np.arange(channels) == rng.integers(channels, size=(count, 1))
    yield "dead channel", np.where(dead[..., None], np.float32(0), X)
    for error in GAIN_ERRORS:
        yield (
            f"gain error {error:.0%}",
            X * rng.choice(np.array([1 - error, 1 + error], np.float32), (count, channels, 1)),
        )
    deviation = _deviations(X)
    for share in NOISES:
        yield f"noise {share:.0%}", X + share * deviation[:, None] * rng.standard_normal(X.shape, np.float32)
    for share in LOSSES:
        yield f"lost samples {share:.0%}", _with_losses(X, share, rng)


def tilted(X: np.ndarray, front_end: FrontEnd, degrees: float | None, rng: np.random.Generator) -> np.ndarray:
    """Each unit of each window turned about an axis of its own, by `degrees` or, if None, anyhow."""
    quaternions = rng.normal(size=(len(X), len(front_end.units), 1 + AXES))
    if degrees is not None:
        quaternions[..., 0] = np.linalg.norm(quaternions[..., 1:], axis=-1) / np.tan(np.radians(degrees / 2))
    return varied(X, np.arange(len(X)), front_end, quaternions, np.ones(X.shape[:2]))


def _with_losses(X: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A lost instant repeats the one before it, in every channel."""
    count, _, samples = X.shape
    held = np.maximum.accumulate(np.arange(samples) * (rng.random((count, 1, samples)) >= share), axis=2)
    return np.take_along_axis(X, held, axis=2)


def _deviations(X: np.ndarray) -> np.ndarray:
    """Each channel's standard deviation, without its farthest readings, which may be glitches."""
    some = X[:: -(-len(X) // _MEASURED_WINDOWS)]
    return (
        np.clip(some, *np.quantile(some, (0.001, 0.999), axis=(0, 2), keepdims=True))
        .std(axis=(0, 2))
        .astype(X.dtype)
    )
