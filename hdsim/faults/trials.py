"""The trials of one fold: the jobs that a campaign hands to the runner."""

import threading
import zlib
from typing import Any, NamedTuple

import numpy as np

from hdsim.data import Dataset
from hdsim.data.splits import Fold
from hdsim.faults.deployment import at_width, extracted, sized
from hdsim.faults.models import Chance, Fault, Seed
from hdsim.faults.subjects import CNNSubject, DecidingSubject, HDSubject, Subject
from hdsim.faults.training import FaultyEngine, accumulator_layout
from hdsim.methods.base import HDClassifier
from hdsim.model.config import Config
from hdsim.model.memory import Layout
from hdsim.model.trained import InputScaling
from hdsim.training.examples import labels_of


class Build(NamedTuple):
    """What is built. A CNN has the dimension 0."""

    bits: int
    dim: int
    protect: str


class Strike(NamedTuple):
    """What happens to it."""

    memory: str
    fault: Fault
    rate: float


def trial_seed(seed: int, trial: int, fold: Any) -> Seed:
    """A fold is known by its name, so a campaign on one held-out domain repeats that fold's fault maps."""
    return seed, trial, zlib.crc32(str(fold).encode())


class Bench:
    """A fold's test windows and its models, as an archive of widths for each dimension.

    Only those are pickled and hashed. Each process builds the rest when it first needs it.
    """

    def __init__(self, data: Dataset, fold: Fold, archives: dict[int, bytes], deciding: bool) -> None:
        test = data.subset(fold.test)
        restarts = test.restarts if deciding else None
        self.__setstate__((fold.name, test.X, labels_of(test).astype(str), archives, restarts))

    def __getstate__(self) -> tuple[Any, ...]:
        return self.name, self.X, self.labels, self.archives, self._restarts

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.name, self.X, self.labels, self.archives, self._restarts = state
        self._subjects: dict[Build, Subject] = {}
        self._encodings: dict[str, Any] = {}
        self._lock = threading.Lock()

    def subject(self, design: Build) -> Subject:
        with self._lock:
            if design not in self._subjects:
                model = extracted(self.archives[design.dim], design.bits)
                model.scores(self.X[:1])  # The estimator refuses windows of another shape.
                numbers = {label: i for i, label in enumerate(model.classes_.astype(str))}
                self._truth = np.array([numbers.get(label, -1) for label in self.labels])
                self._subjects[design] = self._subject(model, design.protect)
            return self._subjects[design]

    def _subject(self, model: Any, protect: str) -> Subject:
        if not isinstance(model, HDClassifier):
            return CNNSubject(model, self.X, protect)
        if self._restarts is None:
            return HDSubject(model.model_.with_protection(protect), self.X, self._encodings)
        deciding = model.deciding_model_.with_protection(protect)
        return DecidingSubject(deciding, self.X, self._encodings, self._restarts, model.background_)

    def correct(self, answers: np.ndarray) -> int:
        return int(np.count_nonzero(answers == self._truth))

    def struck(self, design: Build, memory: str) -> dict[str, Layout]:
        return self.subject(design).struck(memory)

    def trial(self, designs: tuple[Build, ...], strike: Strike, seed: Seed) -> list[tuple[int, int]]:
        """For each design, the windows that it gets right and the bits that were inverted."""
        outcomes, chance = [], Chance(seed)
        recent: dict[Any, np.ndarray] = {}
        for subject in map(self.subject, reversed(designs)):  # The widest draws for the others too.
            faults = subject.draw(*strike, chance)
            outcomes.append((self.correct(subject.answers(faults, recent)), sum(map(len, faults.values()))))
        return outcomes[::-1]


class TrainingBench(Bench):
    """Each trial trains afresh, with the same seed and other faults, and is tested on sound memories."""

    def __init__(self, data: Dataset, fold: Fold, archives: dict[int, bytes], deciding: bool) -> None:
        super().__init__(data, fold, archives, deciding)
        self.training = data.subset(fold.train)

    def __getstate__(self) -> tuple[Any, ...]:
        return *super().__getstate__(), self.training

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        super().__setstate__(state[:5])
        self.training = state[-1]

    def struck(self, design: Build, memory: str) -> dict[str, Layout]:
        return {memory: accumulator_layout(extracted(self.archives[design.dim], design.bits).model_.config)}

    def trial(self, designs: tuple[Build, ...], strike: Strike, seed: Seed) -> list[tuple[int, int]]:
        outcomes: dict[Build, tuple[int, int]] = {}
        for dim in {design.dim for design in designs}:
            group = [design for design in designs if design.dim == dim]
            outcomes |= dict(zip(group, self._train(group, strike.rate, seed), strict=True))
        return [outcomes[design] for design in designs]

    def _train(self, designs: list[Build], rate: float, seed: Seed) -> list[tuple[int, int]]:
        bits, dim, _ = designs[0]
        self.subject(designs[0])
        sound, data, engines = extracted(self.archives[dim], bits), self.training, []

        def make_engine(config: Config, scaling: InputScaling) -> FaultyEngine:
            engines.append(FaultyEngine(config, scaling, rate, seed))
            return engines[0]

        model = sized(sound, dim, (bits,)).set_params(random_state=sound.seed_, decision=False, recall=None)
        model.fit_with(make_engine, data)
        deployed = (at_width(model, design.bits) for design in designs)
        return [(self.correct(each.scores(self.X).argmax(axis=1)), engines[0].flips) for each in deployed]


def run_trials(
    bench: Bench, designs: tuple[Build, ...], strike: Strike, seed: int, trials: tuple[int, ...]
) -> list[list[tuple[int, int]]]:
    return [bench.trial(designs, strike, trial_seed(seed, trial, bench.name)) for trial in trials]
