"""Labelling a data set with a trained model."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hdsim.data import Dataset, for_model, splits
from hdsim.data.dataset import background_of
from hdsim.data.names import listed
from hdsim.methods.answers import Event
from hdsim.methods.estimator import WindowClassifier


@dataclass(frozen=True)
class Prediction:
    """One entry for each window. A prediction is None for the background, and where there is a reason to
    give no label. `events` are the runs of windows with one label.

    `accuracy` needs labels, and counts a window without one as right only in the background.
    `ood` and `similarities` come from SMORE.
    """

    predictions: list[Any]
    confidence: list[float | None]
    reasons: list[str | None]
    events: list[Event]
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
            "reason": self.reasons,
            "confidence": [chance and round(chance, 4) for chance in self.confidence],
        }
        filled = {name: values for name, values in columns.items() if values is not None}
        return [dict(zip(filled, row, strict=True)) for row in zip(*filled.values(), strict=True)]


def predict(model: WindowClassifier, data: Dataset, holdout: Any = None) -> Prediction:
    """What `model.decide` answers for the windows of `data`, or for those of the domain `holdout`."""
    if holdout is not None:
        data = data.subset(splits.inside(data, holdout))
    check_is_fitted(model)
    data = for_model(data, model)
    decision, notes = model.decide(data), list(data.notes)
    if declined := Counter(filter(None, decision.reasons)):
        causes = listed([reason for reason, _ in declined.most_common()], 4)
        notes.append(f"gave no label to {declined.total():,} of {len(data):,} windows: {causes}")
    if model.health_ is None:
        notes.append(
            "the model was saved without checks for dead channels and units; retrain it to have them"
        )
    elif decision.confidence[0] is None and hasattr(model, "stage_"):
        notes.append("the model has no decision stage, and so gives no confidence; retrain it to have one")
    ood, similarities = model.detect(data) if hasattr(model, "detect") else (None, None)
    return Prediction(
        predictions=decision.predictions,
        confidence=decision.confidence,
        reasons=decision.reasons,
        events=decision.events,
        recordings=data.recordings.tolist(),
        starts=data.starts.tolist(),
        accuracy=_accuracy(decision.predictions, data, background_of(model.schema_)),
        ood=None if ood is None else ood.tolist(),
        similarities=None if similarities is None else similarities.tolist(),
        notes=notes,
        configuration=model.configuration(),
    )


def _accuracy(predictions: list[Any], data: Dataset, background: Any) -> float | None:
    if data.y is None or not data.has_label.any():
        return None
    # One unknown label that is text makes them all text.
    pairs = compress(zip(predictions, data.y.tolist(), strict=True), data.has_label)
    answers = ((background if label is None else label, true) for label, true in pairs)
    return float(np.mean([label is not None and true in (label, str(label)) for label, true in answers]))
