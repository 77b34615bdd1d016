"""What one cell of a study measures: a model trained once and tested once."""

import os
import time
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from hdsim.core.jobs import one_thread
from hdsim.data import Dataset
from hdsim.data.splits import Fold, spread
from hdsim.methods.estimator import WindowClassifier
from hdsim.methods.evaluation import fit_rows
from hdsim.studies.papers.subsets import keep_back, sample
from hdsim.training.examples import labels_of

THRESHOLDS = (0, 0.65, 0.9, 0.92, 0.94, 0.96, 0.98, 1)

#: Metrics by name. A point may also say to which `x` and `series` it belongs.
Points = list[dict[str, Any]]
_warm: set[tuple[Any, ...]] = set()


def accuracy_and_time(model: WindowClassifier, data: Dataset, fold: Fold, share: float) -> Points:
    """Accuracy on the fold, and CPU seconds on one thread to train and to predict `share` of its test set."""
    _warm_up(model, data)
    # With the training windows first, no copying is timed.
    arranged, count = data.subset(np.concatenate([fold.train, fold.test])), len(fold.train)
    with one_thread(), threadpool_limits(1):
        start = time.process_time()
        fitted = fit_rows(model, arranged, slice(count), np.arange(count, len(arranged)))
        train_seconds = time.process_time() - start
        accuracy = fitted.score(data.X[fold.test], labels_of(data)[fold.test])
        timed = data.X[sample(fold.test, share, 0)]
        start = time.process_time()
        fitted.predict(timed)
        predict_seconds = time.process_time() - start
    times = {"train_seconds": train_seconds, "predict_seconds": predict_seconds}
    return [{"accuracy": accuracy, **times, "load": os.getloadavg()[0]}]


def accuracy_and_agreement(model: WindowClassifier, data: Dataset, fold: Fold, share: float) -> Points:
    """Accuracy and, for a golden model, the share of its labels that the same weights give in float."""
    fitted, X = fit_rows(model, data, fold.train), data.X[fold.test]
    predicted = fitted.predict(X)
    point = {"accuracy": np.mean(predicted == labels_of(data)[fold.test])}
    if fitted.bits is not None:
        point["agreement"] = np.mean(predicted == fitted.with_bits(None).predict(X))
    return [point]


def threshold_sweep(model: WindowClassifier, data: Dataset, fold: Fold, share: float) -> Points:
    """SMORE at its calibrated threshold and at fixed ones, on the fold and on kept-back training people."""
    train, seen = keep_back(data, fold.train)
    smore = fit_rows(model, data, train)
    X, y = data.X[fold.test], labels_of(data)[fold.test]
    nearest = [smore.detect(windows).similarities.max(axis=1) for windows in (data.X[seen], X)]

    def point(smore: Any) -> dict[str, float]:
        flagged = [np.mean(similarities < smore.threshold_) for similarities in nearest]
        return {"accuracy": smore.score(X, y), "flagged_seen": flagged[0], "flagged_unseen": flagged[1]}

    auroc = roc_auc_score(np.repeat([1, 0], [len(seen), len(X)]), np.concatenate(nearest))
    calibrated = {"series": "calibrated", "x": "auto", "auroc": auroc, "threshold": smore.threshold_}
    fixed = [
        {"series": "fixed", "x": str(value)} | point(smore.with_threshold(value)) for value in THRESHOLDS
    ]
    return [*fixed, calibrated | point(smore)]


def _warm_up(model: WindowClassifier, data: Dataset) -> None:
    """Load this kind of model's kernels before the clock starts."""
    params = model.get_params()
    kind = (model.method, params.get("encoder"), params.get("bits"))
    if kind not in _warm:
        rows = spread(data, 256)
        fit_rows(model, data, rows, rows).predict(data.X[rows])
        _warm.add(kind)
