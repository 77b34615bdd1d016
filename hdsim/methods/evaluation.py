"""Training on some of a data set, for workflows and campaigns that test on the rest."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from hdsim.data import Dataset, splits
from hdsim.methods.estimator import WindowClassifier


def fit_rows(
    model: Any,
    data: Dataset,
    train: np.ndarray | slice,
    test: np.ndarray | None = None,
    *,
    deciding: bool = False,
) -> Any:
    """A copy of `model` trained on the windows `train`. Unless `deciding`, it learns no decision stage.

    The windows `test` reach it, without labels, only if the method is marked as seeing its target.
    """
    target = {}
    if test is not None and model.sees_target and has_fit_parameter(model, "target"):
        target["target"] = data.X[test]
    spared = {} if deciding or not hasattr(model, "decision") else {"decision": False, "recall": None}
    fitted = clone(model).set_params(**spared).fit(data.subset(train), **target)
    return fitted.set_params(**{name: getattr(model, name) for name in spared})


def train(model: WindowClassifier, data: Dataset, holdout: Any = None) -> Any:
    """A copy of `model` trained on `data`, less the domain `holdout`. It remembers how the data were read."""
    if holdout is None:
        return clone(model).fit(data)
    _, rows, test = splits.folds(data, holdout)[0]
    return fit_rows(model, data, rows, test, deciding=True)
