"""Accuracy on domains that training never saw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.utils.validation import has_fit_parameter

from hdsim.core.progress import track
from hdsim.data import Dataset, splits
from hdsim.methods.estimator import WindowClassifier
from hdsim.training.examples import labels_of


@dataclass(frozen=True)
class FoldResult:
    domain: Any
    windows: int
    accuracy: float
    macro_f1: float


@dataclass(frozen=True)
class Evaluation:
    """`accuracy` and `macro_f1` are means of folds; `confusion[i][j]` counts class i predicted as class j."""

    accuracy: float
    macro_f1: float
    folds: list[FoldResult]
    split: str
    classes: list[Any]
    confusion: list[list[int]]
    sees_target: bool
    notes: list[str]
    configuration: dict[str, Any]


def fit_rows(model: Any, data: Dataset, train: np.ndarray | slice, test: np.ndarray | None = None) -> Any:
    """A copy of `model` trained on the windows `train`.

    The windows `test` reach it, without labels, only if the method is marked as seeing its target.
    """
    target = {}
    if test is not None and model.sees_target and has_fit_parameter(model, "target"):
        target["target"] = data.X[test]
    return clone(model).fit(data.subset(train), **target)


def train(model: WindowClassifier, data: Dataset, holdout: Any = None) -> Any:
    """A copy of `model` trained on `data`, less the domain `holdout`. It remembers how the data were read."""
    if holdout is None:
        return clone(model).fit(data)
    _, rows, test = splits.folds(data, holdout)[0]
    return fit_rows(model, data, rows, test)


def evaluate(model: WindowClassifier, data: Dataset, holdout: Any = None) -> Evaluation:
    """Leave each domain out in turn, or only `holdout`. One domain is cut into contiguous folds."""
    classes, y = np.unique(labels_of(data), return_inverse=True)
    confusion, results, notes = np.zeros((len(classes), len(classes)), int), [], list(data.notes)
    folds = splits.folds(data, holdout)
    notes += splits.fold_notes(data, folds)
    for name, rows, test in track(folds, "folds"):
        fitted = fit_rows(model, data, rows, test)
        unseen_data = data.subset(test)
        notes += [f"in fold {name}, {note}" for note in fitted.check_health(unseen_data)]
        truth, best = y[test], fitted.scores(unseen_data.X).argmax(axis=1)
        predicted = classes.searchsorted(fitted.classes_[best])
        confusion += confusion_matrix(truth, predicted, labels=np.arange(len(classes)))
        f1 = f1_score(truth, predicted, labels=np.unique(truth), average="macro")
        results.append(FoldResult(name, len(test), float(np.mean(truth == predicted)), float(f1)))
        notes += fitted.notes_
        if unseen := np.setdiff1d(classes[truth], fitted.classes_).tolist():
            notes.append(f"fold {name} holds the only windows of the classes {unseen}, which count as errors")
    return Evaluation(
        accuracy=float(np.mean([fold.accuracy for fold in results])),
        macro_f1=float(np.mean([fold.macro_f1 for fold in results])),
        folds=results,
        split=splits.fold_kind(data),
        classes=classes.tolist(),
        confusion=confusion.tolist(),
        sees_target=model.sees_target,
        notes=list(dict.fromkeys(notes)),
        configuration=fitted.configuration(),
    )
