import copy

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

from hdsim import Accord, InputError, load_data, load_model, make_model


@pytest.fixture(scope="module")
def person():
    """A model, and the windows and labels of a domain that it has not seen."""
    data = load_data("watch")
    new = data.domains == 5
    return Accord().fit(data.X[~new], data.y[~new], data.domains[~new]), data.X[new], data.y[new]


def codes(model):
    return model.model_.tables["class"]["code"]


def test_unlabelled_windows_help(person):
    model, X, y = person
    adapted = copy.copy(model).adapt(X)
    assert adapted.score(X, y) > model.score(X, y)
    assert (model.notes_, adapted.notes_) == ([], ["adapted to unlabelled windows"])
    assert np.array_equal(adapted.transform(X), model.transform(X))


def test_one_activity_however_long_changes_nothing(person):
    model, X, y = person
    for label in model.classes_:
        with pytest.warns(UserWarning, match="changed nothing yet"):
            adapted = copy.copy(model).adapt(np.tile(X[y == label], (5, 1, 1)))
        assert "too little of the classes" in adapted.notes_[-1]
        assert np.array_equal(codes(adapted), codes(model))


@pytest.mark.filterwarnings("ignore:adapt has changed nothing")
def test_activities_in_turn_end_where_one_call_does_even_across_a_save(person, tmp_path):
    model, X, y = person
    stepwise = copy.copy(model)
    for label in model.classes_[::-1]:
        stepwise.adapt(X[y == label]).save(tmp_path / "m.hdsim", keep_examples=True)
        stepwise = load_model(tmp_path / "m.hdsim")
    assert np.array_equal(codes(stepwise), codes(copy.copy(model).adapt(X)))
    assert not np.array_equal(codes(stepwise), codes(model))
    assert stepwise.notes_ == ["adapted to unlabelled windows"]


def test_a_saved_model_holds_no_windows_hypervector_and_still_adapts(person, tmp_path):
    (model, X, y), data = person, load_data("watch")
    given = np.arange(len(y)) % 20 == 0
    once = np.unique(y, return_index=True)[1]
    every = model.transform(data.X).astype(float)
    for earlier in (model, copy.copy(model).partial_fit(X[once], y[once]), copy.copy(model).adapt(X)):
        earlier.save(tmp_path / "m.hdsim")
        loaded = load_model(tmp_path / "m.hdsim")
        assert np.array_equal(loaded.scores(X), earlier.scores(X))
        # Windows that overlap by half are this far apart, so no example is nearer to a window than they are.
        neighbours = np.quantile(np.linalg.norm(np.diff(every, axis=0), axis=1), 0.01)
        assert cdist(np.load(tmp_path / "m.hdsim")["recall.H"], every).min() > neighbours
        adapted = loaded.partial_fit(X[given], y[given])
        assert adapted.score(X[~given], y[~given]) > model.score(X[~given], y[~given]) + 0.03


@pytest.mark.parametrize("bits", [1, 8])
def test_a_few_labels_help(bits, person):
    model, X, y = person
    model, given = model.with_bits(bits), np.arange(len(y)) % 20 == 0
    before = model.score(X[~given], y[~given])
    assert model.partial_fit(X[given], y[given]).score(X[~given], y[~given]) > before + 0.03


def test_labels_of_one_class_help_it_and_cost_at_most_a_point(person):
    model, X, y = person
    gains = []
    for own in y == model.classes_[:, None]:
        adapted = copy.copy(model).partial_fit(X[own], y[own])
        gains.append(adapted.score(X[own], y[own]) - model.score(X[own], y[own]))
        assert adapted.score(X, y) >= model.score(X, y) - 0.01
    assert min(gains) >= 0 and max(gains) > 0.02


@pytest.mark.parametrize("bits", [4, None])
@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_every_method_learns_a_person_unlike_any_other(method, bits, make_windows):
    model = make_model(method, dim=128, bits=bits).fit(*make_windows())
    X, y, _ = make_windows(seed=3, samples=72)
    X = X[:, :, ::3]
    assert model.score(X, y) < 0.8
    assert model.partial_fit(X[:30], y[:30]).adapt(X).score(X, y) > 0.85


def test_refused_input_leaves_the_model(person):
    model, X, y = person
    model, rehearsal = copy.copy(model), model.rehearsal_
    with pytest.raises(InputError, match="'swim' has fewer"):
        model.partial_fit(X[:1], ["swim"])
    with pytest.raises(InputError, match="each of the 2 windows"):
        model.partial_fit(X[:2], y[:1])
    with pytest.raises(InputError, match="nan at window 0"):
        model.adapt(X[:2] * np.nan)
    with pytest.raises(NotFittedError):
        Accord().adapt(X)
    assert model.rehearsal_ is rehearsal


def test_a_file_with_labels_out_of_range_is_refused(person, tmp_path):
    model = copy.copy(person[0])
    model.rehearsal_ = model.rehearsal_._replace(labels=model.rehearsal_.labels + 1)
    model.save(tmp_path / "m.hdsim")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "m.hdsim")
