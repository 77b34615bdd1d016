"""Labelling a data set with a trained model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hdsim.data import Dataset, for_model, splits
from hdsim.data.names import listed
from hdsim.engine.predictor import Predictor
from hdsim.methods.base import HDClassifier
from hdsim.methods.estimator import WindowClassifier
from hdsim.model.config import COSINE_BITS
from hdsim.model.trained import InputScaling

ODD_SPREAD = 6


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
        data = data.subset(splits.inside(data, holdout))
    check_is_fitted(model)
    data = for_model(data, model)
    notes, ood, similarities = list(data.notes), None, None
    if isinstance(model, HDClassifier):
        windows, predictor = model._checked(data.X), Predictor(model.model_)
        scores, similarities, ood = predictor.infer(windows)
        notes += _unit_notes(model, data, predictor.saturations["input"] / windows.size)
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
    # One unknown label that is text makes them all text.
    if "U" in (predicted.dtype.kind, truth.dtype.kind):
        predicted, truth = predicted.astype(str), truth.astype(str)
    return float(np.mean(predicted == truth))


def _unit_notes(model: HDClassifier, data: Dataset, saturated: float) -> list[str]:
    """Signs that the readings are in other units than those of training."""
    notes, trained, config = [], model.input_saturation_, model.model_.config
    if saturated > min(3 * trained + 0.05, (1 + trained) / 2):
        notes.append(f"{saturated:.0%} of samples saturate, against {trained:.1%} in training")
    before, now = model.model_.scaling.gain, InputScaling.measure(config, data.X).gain
    spread = np.divide(before, now, out=np.ones(len(now)), where=(before > 0) & (now > 0))
    for odd, word in ((spread > ODD_SPREAD, "more"), (spread < 1 / ODD_SPREAD, "less")):
        if odd.any():
            names = listed(np.array(data.channels)[odd].tolist(), 6)
            notes.append(f"the channels {names} vary over {ODD_SPREAD} times {word} than in training")
    return [f"{'; '.join(notes)}; unless the activities explain that, check the units"] if notes else []
