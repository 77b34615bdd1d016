"""Events: longest runs of consecutive windows with one label. Labels are numbers here, and none is -1."""

from typing import NamedTuple, Self

import numpy as np

NONE = -1


class Runs(NamedTuple):
    """Each event's `first` window, the window after its last, and its label."""

    first: np.ndarray
    stop: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, restarts: np.ndarray) -> Self:
        """No run goes on into a window that `restarts` marks."""
        first = np.flatnonzero(restarts | np.r_[True, labels[1:] != labels[:-1]])
        stop, events = np.r_[first[1:], len(labels)], labels[first] != NONE
        return cls(first[events], stop[events], labels[first[events]])

    def hit(self, marks: np.ndarray) -> np.ndarray:
        """Whether each holds a marked window."""
        before = np.r_[0, marks.cumsum()]
        return before[self.stop] > before[self.first]


class Figures(NamedTuple):
    """`macro_f1` is over windows, for the true labels other than none.

    A true event is `found` if a predicted event of its label overlaps it. A predicted event that overlaps
    none of its label is a false alarm.
    """

    accuracy: float
    macro_f1: float
    events: int
    found: int
    false_alarms: int

    @classmethod
    def of(cls, truth: np.ndarray, answers: np.ndarray, restarts: np.ndarray) -> Self:
        right, size = truth == answers, max(truth.max(), answers.max()) + 2
        true, named, both = (
            np.bincount(each + 1, minlength=size)[1:] for each in (truth, answers, truth[right])
        )
        f1 = 2 * both[true > 0] / (true + named)[true > 0]
        found, borne_out = (Runs.of(labels, restarts).hit(right) for labels in (truth, answers))
        macro_f1 = float(f1.mean()) if len(f1) else 0.0
        return cls(float(right.mean()), macro_f1, len(found), int(found.sum()), int((~borne_out).sum()))

    @property
    def share_found(self) -> float:
        return self.found / max(1, self.events)

    @property
    def event_f2(self) -> float:
        """The F score of events in which a miss weighs as much as four false alarms."""
        return 5 * self.found / max(1, 4 * self.events + self.found + self.false_alarms)
