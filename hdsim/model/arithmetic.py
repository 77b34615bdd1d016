"""What the float and golden forms of encoders and heads offer to the engine that runs them."""

from collections import Counter
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

from hdsim.model.design import Design
from hdsim.model.memory import Table


class Inference(NamedTuple):
    """Scores, (windows, classes), and by name the outputs and the flag that the head declares."""

    scores: np.ndarray
    outputs: dict[str, np.ndarray]


class Saturations:
    """How many values each stage has clamped. Threads may share one."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._lock = Lock()

    def add(self, stage: str, count: int) -> None:
        with self._lock:
            self.counts[stage] += int(count)


class BaseEncoder:
    """An encoder's arithmetic over the memories `tables`. Samples are (windows, channels, samples)."""

    def __init__(self, design: Design, tables: dict[str, Table], saturations: Saturations) -> None:
        self.design, self.tables, self.saturations = design, tables, saturations

    def prepare(self, samples: np.ndarray) -> None:
        """Calibrate what all dimensions share."""

    def summary(self, samples: np.ndarray) -> np.ndarray:
        """The first steps, if they read no memory; fault campaigns keep the result between trials."""
        return samples

    def front(self, summary: np.ndarray) -> np.ndarray:
        """What every dimension reads of each window; training keeps it between rounds."""
        return summary

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from the fronts of some windows to their raw values, (windows, dims)."""
        raise NotImplementedError


class BaseHead:
    """A head's arithmetic over the memories `tables`, which do not change while it lives."""

    def __init__(self, design: Design, tables: dict[str, Table]) -> None:
        self.design, self.tables = design, tables

    def score(self, H: np.ndarray, dots: np.ndarray) -> Inference:
        """Scores at their full width. `dots` are the products of `H` with the codes of the head's
        `multiplied` memories, side by side: (windows, columns).
        """
        raise NotImplementedError
