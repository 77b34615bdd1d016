import numpy as np
import pytest

from hdsim import evaluate, load_data, make_model, train
from hdsim.data import splits


@pytest.fixture(scope="module")
def watch():
    return load_data("watch")


@pytest.mark.parametrize(
    ("method", "largest", "typical"), [("baseline", 0.5, 0.3), ("smore", 0.5, 0.3), ("domino", 8, 0.6)]
)
def test_one_model_run_both_ways(watch, method, largest, typical):
    fixed = train(make_model(method, dim=512), watch, holdout=5)
    exact, X = fixed.with_bits(None), watch.X[watch.domains == 5]
    error = fixed.transform(X) - exact.transform(X)
    assert 0 < np.abs(error).max() <= largest
    assert np.sqrt(np.mean(error**2)) <= typical
    assert np.mean(fixed.predict(X) == exact.predict(X)) >= 0.99


@pytest.mark.parametrize("method", ["baseline", "smore"])
def test_both_engines_learn_the_same_model(watch, method):
    exact, fixed = (train(make_model(method, dim=256, bits=bits), watch, holdout=5) for bits in (None, 8))
    assert np.corrcoef(exact.model_.weights.ravel(), fixed.model_.weights.ravel())[0, 1] > 0.99
    assert np.mean(exact.with_bits(8).predict(watch.X) == exact.predict(watch.X)) >= 0.98


@pytest.mark.verify
@pytest.mark.parametrize(
    ("source", "least"),
    # On USC-HAD some classes nearly tie, so that rounding the weights tips more windows.
    [("dsads:{}/dsads", 0.995), ("uschad:{}/USC-HAD.zip", 0.96), ("watch", 0.99)],
)
def test_agreement_on_full_data(real_data, source, least):
    data = load_data(source.format(real_data))
    fold = splits.folds(data)[-1]
    fixed, X = train(make_model("baseline"), data, fold.name), data.X[fold.test]
    exact, labels = fixed.with_bits(None), fixed.scores(X).argmax(axis=1)
    stored = 2.0 * fixed.model_.tables["class"]["code"] + 1
    assert np.mean((exact.transform(X) @ stored).argmax(axis=1) == labels) >= 0.995
    assert np.mean(exact.scores(X).argmax(axis=1) == labels) >= least


@pytest.mark.verify
@pytest.mark.parametrize(
    ("method", "source", "least"),
    [  # each about a point below the mean of three seeds
        ("baseline", "dsads:{}/dsads", 0.895),
        ("domino", "dsads:{}/dsads", 0.835),
        ("domino", "uschad:{}/USC-HAD.zip", 0.645),
        ("smore", "dsads:{}/dsads", 0.855),
        ("smore", "uschad:{}/USC-HAD.zip", 0.595),
    ],
)
def test_accuracy_on_full_data(real_data, method, source, least):
    data = load_data(source.format(real_data))
    assert (
        np.mean([evaluate(make_model(method, random_state=seed), data).accuracy for seed in range(3)])
        >= least
    )
