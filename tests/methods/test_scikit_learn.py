import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from hdsim import Accord, BaselineHD, Domino, InputError, Smore, make_model

#: The departures that docs/methods.md states.
EXCEPTIONS = {
    "check_classifiers_regression_target": "a label may be any number",
    "check_decision_proba_consistency": "confidence weighs how usual a window is, as well as its margin",
    "check_dtype_object": "bad data raise InputError, not TypeError",
    "check_estimators_empty_data_messages": "the message speaks of windows",
    "check_estimators_partial_fit_n_features": "partial_fit adapts a trained model",
    "check_n_features_in_after_fitting": "it ends with partial_fit on an untrained model",
}


@parametrize_with_checks(
    [
        Accord(dim=64, rounds=2, quantizer="rounded"),
        BaselineHD(dim=128, epochs=2, bits=None),
        Domino(dim=64, effective_dim=96),
        Smore(dim=128, epochs=2),
    ],
    expected_failed_checks=lambda _: EXCEPTIONS,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_table_of_another_width_is_refused():
    with pytest.raises(InputError, match="X has 3 features, but Domino is expecting 2 features"):
        Domino(dim=8).fit(np.eye(2), [0, 1]).predict(np.eye(3))


@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_grid_search_routes_domains(method, make_windows):
    X, y, domains = make_windows()
    labels = np.array(["sit", "run", "hop"], object)[y]
    pipeline = make_pipeline(FunctionTransformer(np.negative), model := make_model(method))
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__dim": [2, 64]}, cv=LeaveOneGroupOut())
        search.fit(X, labels, domains=domains, groups=domains)
    assert search.best_score_ > 0.9
    assert search.best_estimator_[-1].domains_.tolist() == [1, 2, 3]
    assert set(search.predict(X)) == {"sit", "run", "hop"}
    assert clone(model).get_params() == model.get_params()


@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_gives_each_fold_its_domains(routing, make_windows):
    X, y, domains = make_windows()
    passed = (
        {"params": {"domains": domains, "groups": domains}}
        if routing
        else {"params": {"domains": domains}, "groups": domains}
    )
    with sklearn.config_context(enable_metadata_routing=routing):
        folds = cross_validate(Domino(dim=32), X, y, cv=LeaveOneGroupOut(), return_estimator=True, **passed)
    assert [model.domains_.tolist() for model in folds["estimator"]] == [[2, 3], [1, 3], [1, 2]]


def test_hypervectors_feed_a_later_step(make_windows):
    X, y, domains = make_windows()
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(Domino(dim=64), RidgeClassifier()).fit(X, y, domains=domains)
    assert pipeline[0].domains_.tolist() == [1, 2, 3]
    assert pickle.loads(pickle.dumps(pipeline)).score(X, y) > 0.95


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_can_be_calibrated(classes, make_windows):
    X, y, _ = make_windows(classes=classes)
    probabilities = CalibratedClassifierCV(Smore(dim=64), cv=2).fit(X, y).predict_proba(X)
    assert probabilities[np.arange(len(y)), y].mean() > 0.85
