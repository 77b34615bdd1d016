"""What every reader returns."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hdsim.data.overlap import repeat_notes


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Windows of equal shape, each with its label, its domain and its origin.

    `X` is float32, (windows, channels, samples). `y` is None for unlabelled data. Window i begins
    `starts[i]` samples into `recordings[i]`. `notes` says what was filled, dropped or assumed.
    `schema` holds, as JSON would, what it takes to cut new recordings in the same way.
    """

    X: np.ndarray
    y: np.ndarray | None
    domains: np.ndarray
    recordings: np.ndarray
    starts: np.ndarray
    name: str
    schema: dict[str, Any]
    notes: tuple[str, ...] = ()

    @property
    def channels(self) -> tuple[str, ...]:
        """The channels' names, or their numbers from 0 where the source has no names."""
        return tuple(self.schema["channels"] or map(str, range(self.X.shape[1])))

    def subset(self, indices: ArrayLike | slice) -> Self:
        """The windows that an index array, a mask or a slice selects."""
        chosen = np.atleast_1d(np.arange(len(self))[indices])  # type: ignore[index]
        return replace(
            self,
            X=self.X[chosen],
            y=None if self.y is None else self.y[chosen],
            domains=self.domains[chosen],
            recordings=self.recordings[chosen],
            starts=self.starts[chosen],
        )

    def describe(self) -> dict[str, Any]:
        """Sizes and counts, as `hdsim info` prints them."""
        labels = {} if self.y is None else _counts(self.y)
        return {
            "name": self.name,
            "windows": len(self),
            "channels": self.X.shape[1],
            "samples": self.X.shape[2],
            "classes": len(labels),
            "domains": _counts(self.domains),
            "labels": labels,
            "channel_names": list(self.channels),
            "hop": self.schema["hop"],
            "notes": [*self.notes, *repeat_notes(self.X, self.domains)],
        }

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        windows, channels, samples = self.X.shape
        classes = 0 if self.y is None else len(np.unique(self.y))
        return f"<Dataset {self.name}: {windows} windows of {channels} x {samples}, {classes} classes>"


def _counts(values: np.ndarray) -> dict[str, int]:
    names, counts = np.unique(values, return_counts=True)
    return dict(zip(map(str, names.tolist()), counts.tolist(), strict=True))
