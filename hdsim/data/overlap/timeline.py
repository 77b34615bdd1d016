"""All that is known of where windows lay in time."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hdsim.data.overlap import features
from hdsim.data.overlap.altered import FEWEST_SAMPLES, altered_overlap
from hdsim.data.overlap.chains import positions


class Spans(NamedTuple):
    """One account of the windows: two of them overlap if their starts are less than `length` apart."""

    starts: np.ndarray
    length: int


@dataclass(frozen=True)
class Timeline:
    """Accounts of the windows' places, the traced one first.

    `doubt` says why windows may overlap in ways that no account shows, if there is a sign that they do.
    """

    accounts: tuple[Spans, ...]
    doubt: str | None = None

    @classmethod
    def traced(cls, X: np.ndarray, stated: np.ndarray | None = None) -> Self:
        """From equal samples, and from the starts that the source states."""
        samples = X.shape[2]
        if stated is None:
            return cls((Spans(positions(X), samples),))
        # A file's word is not enough: its windows may be shuffled, or it may be a copy of another.
        order = stated.argsort(kind="stable")
        return cls((Spans(positions(X[order])[order.argsort()], samples), Spans(stated, samples)))

    def with_altered(self, X: np.ndarray, y: np.ndarray, *, maybe_features: bool = True) -> Self:
        """Also from signs of overlap among windows that were changed after they were cut."""
        samples, rows = X.shape[2], np.arange(len(X))
        starts, distinct = np.unique(self.accounts[0].starts, return_index=True)
        ends = distinct[np.diff(starts, append=starts[-1] + samples) >= samples]
        if samples >= FEWEST_SAMPLES and (overlap := altered_overlap(X, y, distinct, ends)):
            if overlap.hop:
                return replace(self, accounts=(*self.accounts, Spans(rows * overlap.hop, samples)))
            return replace(self, doubt="overlap, but were altered after they were cut")
        if maybe_features and 2 * len(ends) > len(distinct) and features.are_features(X):
            classes = features.by_class(X[np.sort(distinct)], y[np.sort(distinct)])
            if reach := features.reach(classes):
                return replace(self, accounts=(*self.accounts, Spans(rows, reach + 1)))
            if features.have_twins(classes):
                return replace(self, doubt="have near twins, as the features of overlapping windows do")
        return self

    def parts(self, kinds: np.ndarray, count: int) -> np.ndarray:
        """In which of `count` successive stretches of its kind each window lies. The first is never empty."""
        part, starts = np.empty(len(kinds), int), self.accounts[0].starts
        for kind in np.unique(kinds):
            members = np.flatnonzero(kinds == kind)
            part[members[starts[members].argsort(kind="stable")]] = (
                np.arange(len(members)) * count // len(members)
            )
        return part

    def clear_of(self, windows: np.ndarray) -> np.ndarray:
        """Whether each window, by every account, overlaps none of `windows`."""
        clear = []
        for starts, length in self.accounts:
            taken = np.sort(starts[windows])
            clear.append(taken.searchsorted(starts - length, "right") == taken.searchsorted(starts + length))
        return np.logical_and.reduce(clear)
