"""Adapting the class memory to a new person, while rehearsing blends of training windows."""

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
#: An example's source. Any below `GUESSED` is training.
TRAINED, GUESSED, LABELLED = 0, MOST_GROUPS, MOST_GROUPS + 1
BLENDED = 128  #: The examples from training are blends of at most this many windows of a class.
FEWEST_BLENDED = 4  #: A person's class with fewer windows cannot be hidden in their mean, and is not saved.
BLEND_GENERATION = (1 << 31) - 2
#: A class without examples of the person holds the change back this much more than one with them drives it.
CAUTION = 1.5
STAGES = (
    Stage(bits=1, steps=100, rate=500, sharpness=40, keep=112, jitter=0),
    Stage(bits=8, steps=100, rate=500, sharpness=56, keep=128, jitter=0),
)


class Rehearsal(NamedTuple):
    """What the host keeps for adaptation: the weights as trained, and hypervectors with their labels."""

    weights: np.ndarray
    H: np.ndarray
    labels: np.ndarray
    sources: np.ndarray
    guesses: np.ndarray  #: how often each class has been guessed
    own: np.ndarray  #: whether each is one window's own hypervector, rather than a blend

    @classmethod
    def of_training(cls, model: Model, training: Training, seed: int) -> Self:
        rows = balanced_rows(training, seed)
        rows = rows[ranks_within(training.labels[rows]) < BLENDED // EXAMPLES * room(model)]
        H, guesses = whole_hypervectors(model, training.X[rows]), np.zeros(model.config.classes, np.int64)
        sources, own = np.full(len(H), TRAINED), np.ones(len(H), bool)
        return cls(model.weights, H, training.labels[rows], sources, guesses, own).blended(model, seed)

    def blended(self, model: Model, seed: int) -> Self:
        """With no window's own hypervector left: each class's examples give way to blends.

        A blend is the class's mean, plus the deviations of many training windows from their means with
        random signs. Blends vary as windows do, but none is a window.
        """
        if not self.own.any():
            return self
        kinds = np.where(self.sources < GUESSED, TRAINED, self.sources)
        groups = {
            (kind, label): np.flatnonzero((kinds == kind) & (self.labels == label))
            for kind, label in np.unique(np.c_[kinds, self.labels], axis=0)
        }
        means = {group: self.H[rows].mean(axis=0, dtype=np.float32).round() for group, rows in groups.items()}
        deviations = [
            self.H[groups[TRAINED, label]] - means[TRAINED, label] for label in range(len(self.guesses))
        ]
        any_class = np.vstack([each[:EXAMPLES] for each in deviations])
        any_class = any_class[:: -(-len(any_class) // BLENDED)]

        parts = []
        for (kind, label), rows in groups.items():
            if not self.own[rows].any():
                parts.append((self.H[rows], label, kind))
            elif kind == TRAINED or len(rows) >= FEWEST_BLENDED:
                pool = deviations[label] if len(deviations[label]) >= EXAMPLES else any_class
                count = room(model) if kind == TRAINED else len(rows)
                parts.append(
                    (
                        blends(means[kind, label], pool, count, seed, label * (LABELLED + 1) + kind),
                        label,
                        kind,
                    )
                )
        H, labels, sources = zip(*parts, strict=True)
        counts = list(map(len, H))
        return self._replace(
            H=np.vstack(H),
            labels=np.repeat(labels, counts),
            sources=np.repeat(sources, counts),
            own=np.zeros(sum(counts), bool),
        )

    def with_windows(self, model: Model, X: np.ndarray, labels: np.ndarray | None) -> Self:
        """Also holding some of `X`, which guesses label if `labels` is None."""
        if labels is None:
            trained = redeployed(replace(model, weights=self.weights), model.config.bits)
            source, labels = GUESSED, Predictor(trained).infer(X).scores.argmax(axis=1)
            guesses = self.guesses + np.bincount(labels, minlength=len(self.guesses))
        else:
            source, guesses = LABELLED, self.guesses
        earlier = self.sources == source
        H = np.vstack([self.H[earlier], whole_hypervectors(model, X)])
        labels = np.concatenate([self.labels[earlier], labels])
        own = np.concatenate([self.own[earlier], np.ones(len(X), bool)])
        # A hash of each example makes a random choice that is the same however they arrive.
        words = draw(0, np.arange(H.shape[1]), 0, 0)
        hashes = np.einsum("wj,j->w", H, words) % (1 << 32) * model.config.classes + labels
        rows = np.unique(hashes, return_index=True)[1]
        rows = rows[ranks_within(labels[rows]) < room(model)]
        return self._replace(
            H=np.vstack([self.H[~earlier], H[rows]]),
            labels=np.concatenate([self.labels[~earlier], labels[rows]]),
            sources=np.concatenate([self.sources[~earlier], np.full(len(rows), source)]),
            guesses=guesses,
            own=np.concatenate([self.own[~earlier], own[rows]]),
        )

    def of_classes(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """The blends that stand for each class, as `model` takes hypervectors, and their labels."""
        rows = self.sources < GUESSED
        return self.H[rows] if model.config.bits else self.H[rows].astype(np.float32), self.labels[rows]

    @property
    def awaited(self) -> np.ndarray:
        """The classes that have not yet been guessed often enough for guesses to be used."""
        return np.flatnonzero(self.guesses < max(SIGHTINGS, self.guesses.mean() / 2))

    def adapted(self, model: Model, seed: int) -> Model | None:
        """`model` refitted from the trained weights, or None while there is too little to go on.

        Guesses from a few activities would teach it that whatever is new about this person means those
        activities, so they wait until every class has been seen. Labels of a few would do the same, so
        they move the weights only part of the way.
        """
        guessed, labelled = (np.flatnonzero(self.sources == source) for source in (GUESSED, LABELLED))
        # A few labelled windows are repeated, to weigh as much as a class's examples from training.
        new = [
            np.resize(labelled[self.labels[labelled] == label], room(model))
            for label in np.unique(self.labels[labelled])
        ]
        if not len(self.awaited):
            new.append(guessed[~np.isin(self.labels[guessed], self.labels[labelled])])
        if not new:
            return None
        rows = np.concatenate([np.flatnonzero(self.sources < GUESSED), *new])
        H = self.H[rows] if model.config.bits else self.H[rows].astype(np.float32)
        lessons = Lessons.measure(H, self.labels[rows], self.sources[rows], seed)
        weights = np.stack([fitted_weights(model, start, lessons, STAGES, seed) for start in self.weights])
        shown = len(np.unique(self.labels[np.concatenate(new)]))
        share = shown / (shown + CAUTION * (model.config.classes - shown))
        weights = (self.weights + share * (weights - self.weights)).astype(weights.dtype)
        return redeployed(replace(model, weights=weights), model.config.bits)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {f"recall.{name}": array for name, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, model: Model, arrays: dict[str, np.ndarray]) -> Self:
        """Raises ValueError unless the arrays fit the model: the kernels check no bounds."""
        rehearsal = cls(*(arrays[f"recall.{name}"] for name in cls._fields))
        count, (_, classes, dim) = len(rehearsal.H), model.weights.shape
        if (
            [array.shape for array in rehearsal]
            != [model.weights.shape, (count, dim), (count,), (count,), (classes,), (count,)]
            or [array.dtype for array in rehearsal[1:]] != [np.int8, np.int64, np.int64, np.int64, np.bool_]
            or not np.isin(rehearsal.labels, np.arange(classes)).all()
            or not np.isfinite(rehearsal.weights).all()
            or not np.array_equal(
                np.unique(rehearsal.labels[rehearsal.sources < GUESSED]), np.arange(classes)
            )
        ):
            raise ValueError("the examples do not fit the model")
        return rehearsal


def blends(mean: np.ndarray, deviations: np.ndarray, count: int, seed: int, stream: int) -> np.ndarray:
    coins = draw(
        seed, np.arange(count)[:, None], BLEND_GENERATION, stream * BLENDED + np.arange(len(deviations))
    )
    # Sums of whole numbers this small are exact in float32, in any order.
    sums = (2 * (coins & 1) - 1).astype(np.float32) @ deviations
    return np.rint(mean + sums / np.sqrt(len(deviations))).clip(-128, 127).astype(np.int8)


def room(model: Model) -> int:
    """How many examples of a class each source keeps."""
    return min(EXAMPLES, max(SIGHTINGS, MOST_ELEMENTS // model.weights[0].size))


def whole_hypervectors(model: Model, X: np.ndarray) -> np.ndarray:
    H = Predictor(model).encode(X)
    return H if model.config.bits else np.rint(H).astype(np.int8)
