"""Personalising a trained model with one person's data."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdsim.core.errors import InputError
from hdsim.data import Dataset, splits
from hdsim.data.names import listed
from hdsim.methods.base import HDClassifier
from hdsim.methods.estimator import WindowClassifier


@dataclass(frozen=True)
class Adaptation:
    """`windows` were adapted to, with their labels if `labelled`. `added` lists the new classes."""

    windows: int
    labelled: bool
    added: list[Any]
    labels: list[Any]
    notes: list[str]
    configuration: dict[str, Any]


def personalise(
    model: WindowClassifier, data: Dataset, holdout: Any = None, *, unlabelled: bool = False
) -> tuple[HDClassifier, Adaptation]:
    """A copy of `model` adapted to `data`, or to its domain `holdout`. Labels are used if it has any."""
    if not isinstance(model, HDClassifier):
        raise InputError(f"only HDC models can be adapted, got the CNN {model.method!r}")
    if holdout is not None:
        data = data.subset(splits.inside(data, holdout))
    adapted, notes = copy.copy(model), list(data.notes)
    if len(people := np.unique(data.people).tolist()) > 1:
        notes.append(
            f"the windows are those of several people ({listed(people, 4)}), and a model suits one best"
        )
    labelled = not unlabelled and bool(data.has_label.any())
    if labelled:
        if lacking := np.count_nonzero(~data.has_label):
            notes.append(f"left out {lacking:,} windows without a label")
        adapted.partial_fit(data := data.labelled())
    else:
        with warnings.catch_warnings(action="ignore"):
            adapted.adapt(data)
        if awaited := adapted.classes_[adapted.rehearsal_.awaited].tolist():
            raise InputError(
                f"without labels, adapting needs every class, and {data.name} seems to have too little of "
                f"{listed(awaited)}; record those too, or label some windows"
            )
    labels = adapted.labels_
    return adapted, Adaptation(
        len(data), labelled, labels[len(model.classes_) :], labels, notes, adapted.configuration()
    )
