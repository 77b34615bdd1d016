"""What every reader returns."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hdsim.data.names import typed
from hdsim.data.overlap import repeat_notes

#: The label, or the subject, of rows and windows that have none.
NO_LABEL = ""
#: The label that such rows take if they are the background.
NONE_LABEL = "none"


def background_of(schema: dict[str, Any] | None) -> Any:
    """The label that means "none of these" in data that was read so, or None."""
    background = (schema or {}).get("background")
    return NONE_LABEL if background == NO_LABEL else background


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Windows of equal shape, each with its label, its domain and its origin.

    `X` is float32, (windows, channels, samples). `y` is None for unlabelled data; in a partly labelled
    log that was read for a model, it is "" for the windows that have no label. Window i begins `starts[i]`
    samples into `recordings[i]`. `notes` says what was filled, dropped or assumed. `schema` holds, as JSON
    would, what it takes to cut new recordings in the same way. `ordered` is false if the channels merely
    stand as some file had them, so that only their names tell which is which. `stretches` numbers the
    unbroken runs of samples that the windows were cut from.
    """

    X: np.ndarray
    y: np.ndarray | None
    domains: np.ndarray
    recordings: np.ndarray
    starts: np.ndarray
    name: str
    schema: dict[str, Any]
    notes: tuple[str, ...] = ()
    ordered: bool = True
    subjects: np.ndarray | None = None
    stretches: np.ndarray | None = None

    @property
    def people(self) -> np.ndarray:
        """Whose each window is: its subject if domains group them, and otherwise its domain."""
        return self.domains if self.subjects is None else self.subjects

    @property
    def channels(self) -> tuple[str, ...]:
        """The channels' names, or their numbers from 0 where the source has no names."""
        return tuple(self.schema["channels"] or map(str, range(self.X.shape[1])))

    @property
    def has_label(self) -> np.ndarray:
        """Whether each window has a label, and so counts towards an accuracy."""
        if self.y is None or self.y.dtype.kind != "U":
            return np.full(len(self), self.y is not None)
        return self.y != NO_LABEL

    @property
    def restarts(self) -> np.ndarray:
        """Whether each window begins a stretch: it does not follow the one before by a hop, without a gap."""
        follows = (np.diff(self.starts) == self.schema["hop"]) & (self.recordings[1:] == self.recordings[:-1])
        if self.stretches is not None:
            follows &= self.stretches[1:] == self.stretches[:-1]
        return np.r_[True, ~follows][: len(self)]

    def cropped(self, window: int) -> Self:
        """The middle `window` samples of each window, which keeps its centre and its label."""
        first = self.X.shape[2] // 2 - window // 2
        X = np.ascontiguousarray(self.X[:, :, first : first + window])
        return replace(self, X=X, starts=self.starts + first, schema=self.schema | {"window": window})

    def labelled(self) -> Self:
        """The windows that have a label; unchanged if all or none have."""
        if self.y is None or self.has_label.all():
            return self
        if not self.has_label.any():
            return replace(self, y=None)
        some, labels = self.subset(self.has_label), self.y[self.has_label].tolist()
        value_of = typed(labels)
        return replace(some, y=np.array([value_of[label] for label in labels]))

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
            subjects=None if self.subjects is None else self.subjects[chosen],
            stretches=None if self.stretches is None else self.stretches[chosen],
        )

    def describe(self) -> dict[str, Any]:
        """Sizes and counts, as `hdsim info` prints them."""
        labels = {} if self.y is None else _counts(self.y[self.has_label])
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
            "rate": self.schema.get("rate"),
            "notes": [*self.notes, *repeat_notes(self.X, self.domains)],
        }

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        windows, channels, samples = self.X.shape
        classes = 0 if self.y is None else len(np.unique(self.y[self.has_label]))
        return f"<Dataset {self.name}: {windows} windows of {channels} x {samples}, {classes} classes>"


def _counts(values: np.ndarray) -> dict[str, int]:
    names, counts = np.unique(values, return_counts=True)
    return dict(zip(map(str, names.tolist()), counts.tolist(), strict=True))
