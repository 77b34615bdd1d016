"""Adapting the class memory to a new person, while rehearsing examples kept from training."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from hdsim.engine.predictor import Predictor
from hdsim.model.generator import draw
from hdsim.model.lessons import Lessons, Stage
from hdsim.model.trained import Model
from hdsim.training.deployment import redeployed
from hdsim.training.examples import Training
from hdsim.training.quantizer import fitted_weights
from hdsim.training.sampling import MOST_GROUPS, balanced_rows, ranks_within

EXAMPLES = 32  #: Each source keeps at most this many hypervectors of a class,
MOST_ELEMENTS = 1 << 23  #: and down to `SIGHTINGS` if they would take more elements than this.
SIGHTINGS = 8  #: Guessed labels wait until every class has this many, and half the mean.
#: An example's source: a group of training domains, or one of these.
GUESSED, LABELLED = MOST_GROUPS, MOST_GROUPS + 1
STAGES = (
    Stage(bits=1, steps=100, rate=500, sharpness=40, keep=112, jitter=0),
    Stage(bits=8, steps=100, rate=500, sharpness=56, keep=128, jitter=0),
)


class Recall(NamedTuple):
    """What the host keeps for adaptation: the weights as trained, and hypervectors with their labels."""

    weights: np.ndarray
    H: np.ndarray
    labels: np.ndarray
    sources: np.ndarray
    guesses: np.ndarray  #: how often each class has been guessed

    @classmethod
    def of_training(cls, model: Model, training: Training, seed: int) -> Self:
        rows = balanced_rows(training, seed)
        rows = rows[ranks_within(training.labels[rows]) < _room(model)]
        H, sources = _encoded(model, training.X[rows]), training.domains[rows] % MOST_GROUPS
        return cls(model.weights, H, training.labels[rows], sources, np.zeros(model.config.classes, np.int64))

    def with_windows(self, model: Model, X: np.ndarray, labels: np.ndarray | None) -> Self:
        """Also holding some of `X`, which guesses label if `labels` is None."""
        if labels is None:
            trained = redeployed(replace(model, weights=self.weights), model.config.bits)
            source, labels = GUESSED, Predictor(trained).infer(X).scores.argmax(axis=1)
            guesses = self.guesses + np.bincount(labels, minlength=len(self.guesses))
        else:
            source, guesses = LABELLED, self.guesses
        own = self.sources == source
        H, labels = np.vstack([self.H[own], _encoded(model, X)]), np.concatenate([self.labels[own], labels])
        # A hash of each example makes a random choice that is the same however they arrive.
        words = draw(0, np.arange(H.shape[1]), 0, 0)
        hashes = np.einsum("wj,j->w", H, words) % (1 << 32) * model.config.classes + labels
        rows = np.unique(hashes, return_index=True)[1]
        rows = rows[ranks_within(labels[rows]) < _room(model)]
        return self._replace(
            H=np.vstack([self.H[~own], H[rows]]),
            labels=np.concatenate([self.labels[~own], labels[rows]]),
            sources=np.concatenate([self.sources[~own], np.full(len(rows), source)]),
            guesses=guesses,
        )

    def adapted(self, model: Model, seed: int) -> Model | None:
        """`model` refitted from the trained weights, or None while there is too little to go on.

        Guesses from a few activities would teach it that whatever is new about this person means those
        activities, so they wait until every class has been seen.
        """
        guessed, labelled = (np.flatnonzero(self.sources == source) for source in (GUESSED, LABELLED))
        # A few labelled windows are repeated, to weigh as much as a class's examples from training.
        new = [
            np.resize(labelled[self.labels[labelled] == label], _room(model))
            for label in np.unique(self.labels[labelled])
        ]
        if self.guesses.min() >= max(SIGHTINGS, self.guesses.mean() / 2):
            new.append(guessed[~np.isin(self.labels[guessed], self.labels[labelled])])
        if not new:
            return None
        rows = np.concatenate([np.flatnonzero(self.sources < GUESSED), *new])
        H = self.H[rows] if model.config.bits else self.H[rows].astype(np.float32)
        lessons = Lessons.measure(H, self.labels[rows], self.sources[rows], seed)
        weights = np.stack([fitted_weights(model, start, lessons, STAGES, seed) for start in self.weights])
        return redeployed(replace(model, weights=weights), model.config.bits)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {f"recall.{name}": array for name, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, model: Model, arrays: dict[str, np.ndarray]) -> Self:
        """Raises ValueError unless the arrays fit the model: the kernels check no bounds."""
        recall = cls(*(arrays[f"recall.{name}"] for name in cls._fields))
        count, (_, classes, dim) = len(recall.H), model.weights.shape
        if (
            [array.shape for array in recall]
            != [model.weights.shape, (count, dim), (count,), (count,), (classes,)]
            or [array.dtype for array in recall[1:]] != [np.int8, np.int64, np.int64, np.int64]
            or not np.isfinite(recall.weights).all()
            or not np.array_equal(np.unique(recall.labels), np.arange(classes))
        ):
            raise ValueError("the examples do not fit the model")
        return recall


def _room(model: Model) -> int:
    return min(EXAMPLES, max(SIGHTINGS, MOST_ELEMENTS // model.weights[0].size))


def _encoded(model: Model, X: np.ndarray) -> np.ndarray:
    H = Predictor(model).encode(X)
    return H if model.config.bits else np.rint(H).astype(np.int8)
