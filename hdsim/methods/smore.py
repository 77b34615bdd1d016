"""SMORE: weigh the domain models by how much each query resembles their domains."""

import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from hdsim.core.checks import check_real
from hdsim.methods.base import HDClassifier
from hdsim.methods.baseline import train_epochs
from hdsim.methods.estimator import Windows
from hdsim.model.heads.spec import COSINE_BITS
from hdsim.model.memory import Table
from hdsim.training.trainer import Trainer

#: The calibrated threshold flags one training window in this many.
OUTLIER_ONE_IN = 20


class Detection(NamedTuple):
    """For each window: whether it is out of distribution, and its cosine with each of `domains_`."""

    ood: np.ndarray
    similarities: np.ndarray


class Smore(HDClassifier):
    """SMORE (Wang and Al Faruque, 2024).

    threshold: a window whose similarity to every domain is below it is out of distribution. None calibrates
        it to flag 5% of training windows; `threshold_` holds the result.
    epochs, learning_rate: as for `BaselineHD`, for each domain model.
    """

    method = "smore"
    head = "weighted"

    encoder: str = "ngram"
    dim: int = 4096
    threshold: float | None = None
    epochs: int = 10
    learning_rate: float = 0.005

    @property
    def threshold_(self) -> float:
        return float(self.model_.tables["threshold"]["threshold"][0, 0]) / 2**COSINE_BITS

    def detect(self, X: Windows) -> Detection:
        """The OOD flag and the domain similarities of each window."""
        windows = self._checked(X)
        outputs = self._predictor.infer(windows).outputs
        return Detection(outputs["ood"], outputs["similarity"] / 2**COSINE_BITS)

    def with_threshold(self, threshold: float) -> Self:
        """This trained model with another threshold."""
        other = copy.copy(self)
        other.threshold = threshold
        stored = np.full_like(self.model_.tables["threshold"]["threshold"], _as_cosine(threshold))
        other._redeploy(
            replace(self.model_, tables=self.model_.tables | {"threshold": Table({"threshold": stored})})
        )
        return other

    def schedule(self, trainer: Trainer) -> None:
        fixed = None if self.threshold is None else _as_cosine(self.threshold)
        if trainer.config.domains == 1:
            self.notes_.append("there is one domain, so there are no domain models to weigh")
        engine, rows = trainer.engine, trainer.calibration_rows

        train_epochs(trainer, self.epochs, self.learning_rate)
        engine.describe(
            trainer.windows, trainer.rows, trainer.config.bundle_step(int(trainer.counts.sum(axis=1).max()))
        )
        if fixed is None:
            engine.calibrate_threshold(trainer.windows, rows, len(rows) // OUTLIER_ONE_IN)
        else:
            engine.store("threshold", {"threshold": fixed})


def _as_cosine(threshold: float) -> int:
    check_real("threshold", threshold, 0, 1)
    return round(threshold * 2**COSINE_BITS)
