"""Accuracy on domains that training never saw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit
from sklearn.metrics import confusion_matrix, f1_score

from hdsim.core.errors import InputError
from hdsim.core.progress import track
from hdsim.data import Dataset, splits
from hdsim.data.names import natural_order
from hdsim.methods.estimator import WindowClassifier
from hdsim.methods.evaluation import fit_rows
from hdsim.training.examples import labels_of
from hdsim.workflows.stress import stressed

LEVEL = 0.95


@dataclass(frozen=True)
class FoldResult:
    domain: Any
    windows: int
    accuracy: float
    macro_f1: float


@dataclass(frozen=True)
class PersonResult:
    person: Any
    windows: int
    accuracy: float


@dataclass(frozen=True)
class ClassResult:
    """`recall` is None for a class that was never tested, and `precision` for one never predicted."""

    label: Any
    windows: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class StressResult:
    name: str
    accuracy: float


@dataclass(frozen=True)
class Evaluation:
    """`accuracy`, `macro_f1` and each `stress` are means of folds. `per_class` pools the folds, as does
    `confusion[i][j]`, which counts class i predicted as class j.

    `interval` is a 95% interval for the mean accuracy of people like `people`; None if only one was tested.
    """

    accuracy: float
    macro_f1: float
    interval: tuple[float, float] | None
    worst: PersonResult
    folds: list[FoldResult]
    people: list[PersonResult]
    per_class: list[ClassResult]
    stress: list[StressResult]
    split: str
    classes: list[Any]
    confusion: list[list[int]]
    sees_target: bool
    notes: list[str]
    configuration: dict[str, Any]


def evaluate(
    model: WindowClassifier, data: Dataset, holdout: Any = None, *, stress: bool = False
) -> Evaluation:
    """Leave each domain out in turn, or only `holdout`. One domain is cut into contiguous folds.

    With `stress`, the test windows are also scored as tilted or failing sensors would have given them.
    """
    if getattr(model, "recall", None) is not None:
        raise InputError("recall moves the decoder, which only whole recordings test; add --stream")
    data = data.labelled()
    classes, y = np.unique(labels_of(data), return_inverse=True)
    predicted, results, notes = np.full(len(y), -1), [], list(data.notes)
    strains: dict[str, list[float]] = {}
    folds = splits.folds(data, holdout)
    notes += splits.fold_notes(data, folds)
    for name, rows, test in track(folds, "folds"):
        fitted = fit_rows(model, data, rows, test)
        unseen_data, truth, numbers = data.subset(test), y[test], classes.searchsorted(fitted.classes_)
        notes += [f"in fold {name}, {note}" for note in fitted.check_health(unseen_data)]
        predicted[test] = numbers[fitted.scores(unseen_data.X).argmax(axis=1)]
        f1 = f1_score(truth, predicted[test], labels=np.unique(truth), average="macro")
        results.append(FoldResult(name, len(test), float(np.mean(truth == predicted[test])), float(f1)))
        for strain, X in stressed(unseen_data, getattr(model, "triples", None)) if stress else ():
            strains.setdefault(strain, []).append(np.mean(truth == numbers[fitted.scores(X).argmax(axis=1)]))
        notes += fitted.notes_
        if unseen := np.setdiff1d(classes[truth], fitted.classes_).tolist():
            notes.append(f"fold {name} holds the only windows of the classes {unseen}, which count as errors")

    tested = predicted >= 0
    confusion = confusion_matrix(y[tested], predicted[tested], labels=np.arange(len(classes)))
    people = _people(data.people[tested], (y == predicted)[tested])
    return Evaluation(
        accuracy=float(np.mean([fold.accuracy for fold in results])),
        macro_f1=float(np.mean([fold.macro_f1 for fold in results])),
        interval=_interval(np.array([person.accuracy for person in people])),
        worst=min(people, key=lambda person: person.accuracy),
        folds=results,
        people=people,
        per_class=_per_class(classes.tolist(), confusion),
        stress=[StressResult(strain, float(np.mean(each))) for strain, each in strains.items()],
        split=splits.fold_kind(data),
        classes=classes.tolist(),
        confusion=confusion.tolist(),
        sees_target=model.sees_target,
        notes=list(dict.fromkeys(notes)),
        configuration=fitted.configuration(),
    )


def _people(owners: np.ndarray, right: np.ndarray) -> list[PersonResult]:
    names, index, counts = np.unique(owners, return_inverse=True, return_counts=True)
    people = map(
        PersonResult,
        names.tolist(),
        counts.tolist(),
        (np.bincount(index, right) / counts).tolist(),
        strict=True,
    )
    return sorted(people, key=lambda each: natural_order(each.person))


def _interval(accuracies: np.ndarray) -> tuple[float, float] | None:
    """Student's, for their mean."""
    if (count := len(accuracies)) < 2:
        return None
    half = stdtrit(count - 1, (1 + LEVEL) / 2) * accuracies.std(ddof=1) / np.sqrt(count)
    return max(0.0, float(accuracies.mean() - half)), min(1.0, float(accuracies.mean() + half))


def _per_class(labels: list[Any], confusion: np.ndarray) -> list[ClassResult]:
    counts = confusion.diagonal().tolist(), confusion.sum(axis=1).tolist(), confusion.sum(axis=0).tolist()
    return [
        ClassResult(label, true, right / true if true else None, right / named if named else None)
        for label, right, true, named in zip(labels, *counts, strict=True)
    ]
