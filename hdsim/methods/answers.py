"""What a model answers for windows in order: labels, confidence, reasons for declining, and events."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hdsim.data.events import NONE, Runs

UNKNOWN = "unlike any class"


@dataclass(frozen=True)
class Event:
    """A run of windows with one label. Each window stands for the hop around its centre, and `start` and
    `end` bound those in samples of the recording, `end` excluded.
    """

    recording: Any
    label: Any
    start: int
    end: int


@dataclass(frozen=True)
class Decision:
    """For each window: its label, or None for the background and where there is a reason to decline.

    `confidence` is the chance that the answer is right, or None from a model without a decision stage.
    """

    predictions: list[Any]
    confidence: list[float | None]
    reasons: list[str | None]
    events: list[Event]


class Answers(NamedTuple):
    """The same as numbers. A class is `NONE` where the prediction is None."""

    classes: np.ndarray
    confidence: list[float | None]
    reasons: list[str | None]


class Places(NamedTuple):
    """Where windows lie. The decoder starts afresh, and an event ends, at each that `restarts` marks."""

    recordings: np.ndarray
    starts: np.ndarray
    restarts: np.ndarray
    window: int
    hop: int

    def events(self, classes: np.ndarray, labels: list[Any]) -> list[Event]:
        runs, lead = Runs.of(classes, self.restarts), self.window // 2 - self.hop // 2
        starts, ends = self.starts[runs.first] + lead, self.starts[runs.stop - 1] + lead + self.hop
        names = [labels[each] for each in runs.labels.tolist()]
        return list(
            map(
                Event,
                self.recordings[runs.first].tolist(),
                names,
                starts.clip(0).tolist(),
                ends.tolist(),
                strict=True,
            )
        )


def decision_of(answers: Answers, labels: list[Any], events: list[Event]) -> Decision:
    predictions = [None if each == NONE else labels[each] for each in answers.classes.tolist()]
    return Decision(predictions, answers.confidence, answers.reasons, events)


def probabilities(levels: np.ndarray, best: np.ndarray, chances: np.ndarray, scale: float) -> np.ndarray:
    """`chances` for the `best` classes. The others share the rest by their levels, and all stay below it."""
    others = np.arange(levels.shape[1]) != best[:, None]
    logits = np.where(others, levels / scale, -np.inf)
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    even, room = 1 / (levels.shape[1] - 1), chances / (1 - chances)
    uneven = np.minimum(1, 0.99 * (room - even) / np.maximum(shares.max(axis=1) - even, 1e-12))
    return np.where(
        others, (1 - chances[:, None]) * (even + uneven[:, None] * (shares - even)), chances[:, None]
    )
