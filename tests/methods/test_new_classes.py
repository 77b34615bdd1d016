import copy

import numpy as np
import pytest

from hdsim import Accord, InputError, load_data, load_model, make_model


def test_ten_windows_teach_an_exercise_at_little_cost():
    data = load_data("watch")
    model = Accord().fit(data.subset((data.domains != 2) & (data.y != "ROW")))
    person = data.subset(data.people == 3)
    own, others = np.flatnonzero(person.y == "ROW"), person.subset(person.y != "ROW")
    given, before = own[np.arange(10) * len(own) // 10], model.score(others)
    model.partial_fit(person.subset(given))
    assert model.score(person.subset(np.setdiff1d(own, given[:, None] + [-1, 0, 1]))) >= 0.8
    assert model.score(others) >= before - 0.02


@pytest.mark.parametrize("bits", [8, 1, None])
@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_every_method_gains_classes_and_keeps_the_others_scores(make_windows, tmp_path, method, bits):
    X, y, domains = make_windows(300, classes=5)
    old = y % 2 == 0
    model = make_model(method, dim=256, bits=bits).fit(X[old], y[old], domains[old])
    grown = copy.copy(model).partial_fit(X[~old][:20], y[~old][:20])
    assert grown.classes_.tolist() == [0, 2, 4, 1, 3] and model.classes_.tolist() == [0, 2, 4]
    assert grown.scores(X)[:, :3] == pytest.approx(model.scores(X), rel=1e-5 * (bits is None))
    assert grown.score(X[old], y[old]) > 0.95 and grown.score(X[~old], y[~old]) >= 0.8
    grown.save(tmp_path / "m")
    again = load_model(tmp_path / "m")
    assert again.decide(X) == grown.decide(X) and again.decide(X).predictions.count(None) < 30
    assert not set(map(bytes, grown.transform(X))) & set(map(bytes, np.load(tmp_path / "m")["recall.H"]))
    assert again.partial_fit(X[:40], y[:40]).score(X, y) > 0.85


def test_a_stray_label_is_no_class(make_windows):
    X, y, domains = make_windows()
    model = Accord(dim=64, rounds=1).fit(X, y, domains)
    with pytest.raises(InputError, match="at least 4 sound windows, and 9 has fewer"):
        model.partial_fit(X[:12], [*y[:9], 9, 9, 9])
    assert model.classes_.tolist() == [0, 1, 2] and "adapted to labelled windows" not in model.notes_
