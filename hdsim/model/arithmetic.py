"""How shared code reaches the arithmetic of `hdsim.reference` or `hdsim.golden`.

Both packages have the same modules with the same functions, so everything around them is written once.
"""

from collections import Counter
from collections.abc import Callable
from importlib import import_module
from threading import Lock
from types import ModuleType
from typing import NamedTuple

import numpy as np

from hdsim.model.config import Config
from hdsim.model.memory import Table


class Inference(NamedTuple):
    """Scores (windows, classes) and, for SMORE, domain similarities (windows, domains) and OOD flags."""

    scores: np.ndarray
    similarities: np.ndarray | None = None
    ood: np.ndarray | None = None


class Saturations:
    """How many values each stage has clamped. Threads may share one."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._lock = Lock()

    def add(self, stage: str, count: int) -> None:
        with self._lock:
            self.counts[stage] += int(count)


class BaseEncoder:
    """An encoder's arithmetic over the memories `tables`. Each engine's module names its own `Encoder`."""

    def __init__(self, config: Config, tables: dict[str, Table], saturations: Saturations) -> None:
        self.config, self.tables, self.saturations = config, tables, saturations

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


class Arithmetic:
    """The float reference if `config.bits` is None, and otherwise the golden model."""

    def __init__(self, config: Config, tables: dict[str, Table]) -> None:
        self.package = "hdsim.reference" if config.bits is None else "hdsim.golden"
        self.config, self.tables, self.saturations = config, tables, Saturations()
        self.encoder: BaseEncoder = self.block(config.encoder.name).Encoder(config, tables, self.saturations)
        self.scale = self.block("scale")

    def block(self, name: str) -> ModuleType:
        """One module of the package."""
        return import_module(f"{self.package}.{name}")

    def bind(self, dims: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from the fronts of some windows to the elements `dims` of their hypervectors."""
        raw, calibration = self.encoder.bind(dims), self.tables["calibration"]
        centre, shift = calibration["centre"][dims, 0], calibration["shift"][dims, 0]
        erased = np.flatnonzero((self.tables["encoder"].erased_rows() | calibration.erased_rows())[dims])
        stage = self.config.scale

        def elements(front: np.ndarray) -> np.ndarray:
            values, clamped = self.scale.apply(stage, raw(front), centre, shift, erased)
            self.saturations.add("element", clamped)
            return values

        return elements
