"""A deployed model beside its test windows, ready to be scored under one fault map after another."""

import math
from dataclasses import replace
from typing import Any

import joblib
import numpy as np

from hdsim.core.kernel import kernel
from hdsim.engine.decider import Decider
from hdsim.engine.predictor import Predictor, put_columns
from hdsim.faults.memory import StoredMemory
from hdsim.faults.models import Chance, Fault, FaultMap, struck_layouts
from hdsim.golden.decision import settled
from hdsim.golden.similarity import HeldHypervectors
from hdsim.health.extremes import Extremes
from hdsim.model import decision
from hdsim.model.memory import Field, Layout, Table
from hdsim.model.trained import Model

#: The memories with a row for each dimension, which reaches no other dimension.
BY_DIMENSION = ("encoder", "calibration")


@kernel()
def _highest(by_class: np.ndarray) -> np.ndarray:
    """The row of each column's first highest score."""
    highest, best = by_class[0].copy(), np.zeros(by_class.shape[1], np.int32)
    for m in range(1, len(by_class)):
        for window in range(len(best)):
            score = by_class[m, window]
            best[window] = m if score > highest[window] else best[window]
            highest[window] = max(score, highest[window])
    return best


class Subject:
    """`memories` holds every stored bit, and `sound` the class scores without faults."""

    memories: dict[str, StoredMemory]
    sound: np.ndarray

    def struck(self, memory: str) -> dict[str, Layout]:
        return struck_layouts({name: stored.layout for name, stored in self.memories.items()}, memory)

    def draw(self, memory: str, fault: Fault, rate: float, chance: Chance) -> FaultMap:
        layouts = self.struck(memory)
        return fault.draw(layouts, {name: self.memories[name].image for name in layouts}, rate, chance)

    def scores(self, faults: FaultMap, recent: dict[Any, np.ndarray] | None = None) -> np.ndarray:
        """The class scores under `faults`. Subjects given the same `recent` share work through it."""
        raise NotImplementedError

    def answers(self, faults: FaultMap, recent: dict[Any, np.ndarray] | None = None) -> np.ndarray:
        """The class that each window gets."""
        return _highest(self.scores(faults, recent).T)


class HDSubject(Subject):
    """Keeps the windows' hypervectors, and encodes again only the dimensions that faults change.

    Subjects of the same windows that are given the same `encodings` keep one copy of what they have in
    common.
    """

    def __init__(self, model: Model, X: np.ndarray, encodings: dict[str, Any]) -> None:
        self.model = model
        self.memories = {
            name: StoredMemory(layout, model.tables[name]) for name, layout in model.config.memories.items()
        }
        predictor = Predictor(model)
        encoder = {name: model.tables[name] for name in model.config.encoding_memories}
        self._encoder = joblib.hash((encoder, model.scaling))
        if self._encoder not in encodings:
            summaries = predictor.summaries(X)
            hypervectors = predictor.elements(summaries, np.arange(model.config.dim))
            encodings[self._encoder] = summaries, hypervectors, HeldHypervectors(hypervectors)
        self._summaries, self.hypervectors, self._held = encodings[self._encoder]
        dots = predictor.dots(self.hypervectors)
        self.sound = predictor.score(self.hypervectors, dots).scores
        self._other_dots = dots[:, : -model.tables["class"]["code"].shape[1]].copy()

    def scores(self, faults: FaultMap, recent: dict[Any, np.ndarray] | None = None) -> np.ndarray:
        return self._run(faults, recent)[1]

    def _run(self, faults: FaultMap, recent: dict[Any, np.ndarray] | None) -> tuple[np.ndarray, np.ndarray]:
        """The hypervectors and the scores."""
        faults = {name: hits for name, hits in faults.items() if len(hits) and name not in decision.MEMORIES}
        config, hypervectors = self.model.config, self.hypervectors
        if not faults:
            return hypervectors, self.sound
        if list(faults) == ["class"] and HeldHypervectors.suit(config):
            tables = self._read(faults)
            dots = self._held.products(tables["class"])
            dots = np.hstack([self._other_dots, dots]) if self._other_dots.size else dots
            return hypervectors, self._predictor(tables).score(hypervectors, dots).scores
        if encoder := {name: hits for name, hits in faults.items() if name in config.encoding_memories}:
            recent = {} if recent is None else recent
            key = self._encoder, config.protect, *((name, encoder[name].tobytes()) for name in encoder)
            if key not in recent:
                recent.clear()
                recent[key] = self._encode(self._read(encoder))
            hypervectors = recent[key]
        scoring = self._read({name: hits for name, hits in faults.items() if name not in encoder})
        return hypervectors, self._predictor(scoring).score(hypervectors).scores

    def _read(self, faults: FaultMap) -> dict[str, Table]:
        return {name: self.memories[name].read(hits) for name, hits in faults.items()}

    def _predictor(self, tables: dict[str, Table]) -> Predictor:
        return Predictor(replace(self.model, tables=self.model.tables | tables))

    def _encode(self, tables: dict[str, Table]) -> np.ndarray:
        touched = np.zeros(self.model.config.dim, bool)
        for name, table in tables.items():
            changed = self.memories[name].changed_rows(table)
            touched |= changed if name in BY_DIMENSION else changed.any()
        if not len(dims := np.flatnonzero(touched)):
            return self.hypervectors
        elements = self._predictor(tables).elements(self._summaries, dims)
        if touched.all():
            return elements
        put_columns(hypervectors := self.hypervectors.copy(), dims, elements)
        return hypervectors


class DecidingSubject(HDSubject):
    """Its answers are the decision stage's. A declined window counts as the class `background`."""

    def __init__(
        self,
        model: Model,
        X: np.ndarray,
        encodings: dict[str, Any],
        restarts: np.ndarray,
        background: int | None,
    ) -> None:
        super().__init__(model, X, encodings)
        self._extremes, self._restarts, self._background = Extremes.of(X), restarts, background

    def answers(self, faults: FaultMap, recent: dict[Any, np.ndarray] | None = None) -> np.ndarray:
        hypervectors, scores = self._run(faults, recent)
        predictor = self._predictor(
            self._read({name: faults[name] for name in decision.MEMORIES if name in faults})
        )
        verdicts = Decider(predictor.model).decide(
            self._extremes, scores, predictor.levels(hypervectors, scores), self._restarts
        )
        answers, declined = settled(verdicts.answers, self._restarts), self.model.config.classes
        return (
            answers if self._background is None else np.where(answers == declined, self._background, answers)
        )


class CNNSubject(Subject):
    """A rival whose weights lie in one memory, as 8-bit codes. Those of a bad word read as 0."""

    def __init__(self, model: Any, X: np.ndarray, protect: str) -> None:
        from hdsim.rivals.weights import weight_codes

        self.model, self.X = model, X
        codes = weight_codes(model)
        codes = codes.reshape(-1, math.gcd(len(codes), 4))
        layout = Layout(len(codes), (Field("code", 8, codes.shape[1], signed=True),), protect, 32)
        self.memories = {"weights": StoredMemory(layout, Table({"code": codes}))}
        self.sound = self._run(codes)

    def scores(self, faults: FaultMap, recent: dict[Any, np.ndarray] | None = None) -> np.ndarray:
        if not len(faults.get("weights", ())):
            return self.sound
        table = self.memories["weights"].read(faults["weights"])
        return self._run(np.where(table.erased.get("code", False), 0, table["code"]))

    def _run(self, codes: np.ndarray) -> np.ndarray:
        from hdsim.rivals.weights import with_weight_codes

        return with_weight_codes(self.model, codes.astype(np.int8).ravel()).scores(self.X)
