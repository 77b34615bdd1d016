"""Samples in chunks of any size, as a device gets them."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hdsim.core.checks import check_int
from hdsim.core.errors import InputError, SensorWarning
from hdsim.core.windows import as_samples
from hdsim.data.events import NONE
from hdsim.golden.decision import settled
from hdsim.methods.answers import Answers, Decision, Event, Places, decision_of
from hdsim.model.decision import LAG

if TYPE_CHECKING:
    from hdsim.methods.estimator import WindowClassifier

#: Units are judged anew on each batch of this many windows.
_UNIT_WINDOWS = 32


class Stream:
    """Answers as `decide` does for the whole recording, in constant memory. `model.stream()` makes one.

    Each call returns what has become final since the last: a window's answer at most `lag` hops after its
    last sample, and an event once a window with another answer is final.
    """

    def __init__(self, model: WindowClassifier, hop: int, recording: Any) -> None:
        check_int("hop", hop, 1, (1 << 31) - 1)
        self._model, self._hop, self._recording = model, hop, recording
        self._judge, self.lag = model._judge(), LAG * model._smooths
        self._channels, self._window = model.window_shape_
        self._taken = 0
        self._unjudged = np.empty((0, *model.window_shape_), np.float32)
        self._begin()

    def _begin(self) -> None:
        self._first = self._next = self._taken
        self._held = np.empty((0, self._channels), np.float32)
        self._paths = np.empty((0, LAG + 1), np.int64)
        self._confidence: list[float | None] = []
        self._reasons: list[str | None] = []
        self._open: Event | None = None

    def push(self, samples: ArrayLike) -> Decision:
        """Take the next (samples, channels), in the training data's order, units and rate."""
        rows = as_samples(samples, self._channels, self._taken)
        held = np.vstack([self._held, rows])
        self._taken += len(rows)
        ahead = held[self._next - (self._taken - len(held)) :]
        if len(ahead) < self._window:
            self._held = ahead.copy()
            return Decision([], [], [], [])
        windows = sliding_window_view(ahead, self._window, axis=0)[:: self._hop]
        self._check_units(windows)
        restarts = (np.arange(len(windows)) == 0) & (self._next == self._first)
        paths, confidence, reasons = self._judge(windows, restarts)
        self._held = ahead[len(windows) * self._hop :].copy()
        self._next = self._next + len(windows) * self._hop
        self._paths = np.vstack([self._paths, paths])
        self._confidence += confidence
        self._reasons += reasons
        return self._release(max(0, len(self._paths) - self.lag), closing=False)

    def flush(self) -> Decision:
        """End the recording, or mark a gap in it. The samples pushed next begin a new window."""
        last = self._release(len(self._paths), closing=True)
        self._begin()
        return last

    def _release(self, count: int, *, closing: bool) -> Decision:
        """The answers for the first `count` waiting windows."""
        events = [self._open] if self._open else []
        labels = self._model.labels_
        apart = np.zeros(len(self._paths), bool)
        classes = (
            self._model._without_none(settled(self._paths, apart)[:count]) if count else np.empty(0, int)
        )
        if count:
            starts = self._next - self._hop * np.arange(len(self._paths), 0, -1)
            places = Places(
                np.full(count, self._recording, object), starts, apart[:count], self._window, self._hop
            )
            new = places.events(classes, labels)
            if self._open and classes[0] != NONE and new[0].label == self._open.label:
                new[0] = replace(new[0], start=events.pop().start)
            events += new
        going_on = classes[-1] != NONE if count else bool(self._open)
        self._open = events.pop() if going_on and not closing else None
        answers = Answers(classes, self._confidence[:count], self._reasons[:count])
        self._paths = self._paths[count:].copy()
        self._confidence = self._confidence[count:]
        self._reasons = self._reasons[count:]
        return decision_of(answers, labels, events)

    def _check_units(self, windows: np.ndarray) -> None:
        """A stream cannot take back its answers, so where `decide` refuses, it warns."""
        self._unjudged = np.vstack([self._unjudged, windows[:: -(-len(windows) // _UNIT_WINDOWS)]])
        if len(self._unjudged) >= _UNIT_WINDOWS // 2:
            batch, self._unjudged = self._unjudged, self._unjudged[:0].copy()
            try:
                self._model._check_units(batch, {})
            except InputError as error:
                warnings.warn(str(error), SensorWarning, stacklevel=3)
