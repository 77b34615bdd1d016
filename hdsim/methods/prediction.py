"""Labelling a data set with a trained model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdsim.core.config import COSINE_BITS
from hdsim.core.estimator import WindowClassifier
from hdsim.core.predictor import Predictor
from hdsim.data import Dataset, splits
from hdsim.methods.base import HDClassifier


@dataclass(frozen=True)
class Prediction:
    """One entry for each window. `accuracy` needs labels; `ood` and `similarities` come from SMORE."""

    predictions: list[Any]
    recordings: list[Any]
    starts: list[int]
    accuracy: float | None
    ood: list[bool] | None
    similarities: list[list[float]] | None
    notes: list[str]
    configuration: dict[str, Any]

    def records(self) -> list[dict[str, Any]]:
        """One row for each window."""
        columns = {
            "recording": self.recordings,
            "start": self.starts,
            "prediction": self.predictions,
            "ood": self.ood,
        }
        filled = {name: values for name, values in columns.items() if values is not None}
        return [dict(zip(filled, row, strict=True)) for row in zip(*filled.values(), strict=True)]


def predict(model: WindowClassifier, data: Dataset, holdout: Any = None) -> Prediction:
    """Label every window of `data`, or those of the domain `holdout`, and check that its units look right."""
    if holdout is not None:
        data = data.subset(splits.holdout(data, holdout)[1])
    notes, ood, similarities = list(data.notes), None, None
    if isinstance(model, HDClassifier):
        windows, predictor = model._checked(data.X), Predictor(model.model_)
        scores, similarities, ood = predictor.infer(windows)
        notes += _saturation_notes(predictor.saturations["input"] / windows.size, model.input_saturation_)
    else:
        scores = model.scores(data.X)
    labels = model.classes_[scores.argmax(axis=1)]
    return Prediction(
        predictions=labels.tolist(),
        recordings=data.recordings.tolist(),
        starts=data.starts.tolist(),
        accuracy=None if data.y is None else _accuracy(labels, data.y),
        ood=None if ood is None else ood.tolist(),
        similarities=None if similarities is None else (similarities / 2**COSINE_BITS).tolist(),
        notes=notes,
        configuration=model.configuration(),
    )


def _accuracy(predicted: np.ndarray, truth: np.ndarray) -> float:
    # A file whose labels all look like numbers may meet a model whose labels are text.
    if "U" in (predicted.dtype.kind, truth.dtype.kind):
        predicted, truth = predicted.astype(str), truth.astype(str)
    return float(np.mean(predicted == truth))


def _saturation_notes(share: float, trained: float) -> list[str]:
    if share <= min(3 * trained + 0.05, (1 + trained) / 2):
        return []
    return [
        f"{share:.0%} of samples saturate, against {trained:.1%} in training; check the units of the channels"
    ]
