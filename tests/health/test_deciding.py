"""Answers for windows that are not quite sound."""

from dataclasses import replace

import numpy as np
import pytest

from hdsim import BaselineHD, InputError, SensorWarning, evaluate, load_data, load_model, predict
from hdsim.data.triples import sensors_of
from hdsim.methods.answers import UNKNOWN

pytestmark = pytest.mark.filterwarnings("error::hdsim.SensorWarning")
WATCH = load_data("watch")
NEW = WATCH.subset(WATCH.domains == 5)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.hdsim"
    BaselineHD(dim=256).fit(WATCH.subset(WATCH.domains != 5)).save(path)
    return load_model(path)


def test_sound_windows_all_get_their_label(model):
    decision = model.decide(NEW.X)
    assert decision.predictions == model.predict(NEW.X).tolist()
    assert not any(decision.reasons)


@pytest.mark.parametrize("level", [0, 0.37, 32767])
def test_a_stuck_axis_gets_no_label_and_is_named(model, level):
    X = NEW.X.copy()
    X[100:400, 1] = level
    result = predict(model, replace(NEW, X=X))
    assert result.reasons == [None] * 100 + ["dead channel: ay"] * 300 + [None] * (len(X) - 400)
    assert [label is None for label in result.predictions] == list(map(bool, result.reasons))
    assert result.accuracy < 1 - 300 / len(X) and "no label to 300" in result.notes[0]
    with pytest.warns(SensorWarning, match="300 of 773 windows have a dead channel .'ay'"):
        assert set(model.predict(X)) <= set(model.classes_)


def test_all_zeros_get_no_label(model):
    assert model.decide(np.zeros_like(NEW.X[:9])).predictions == [None] * 9


def test_an_evaluation_says_that_a_channel_died():
    data = replace(WATCH, X=WATCH.X.copy())
    data.X[data.domains == 2, 4] = 0
    assert "in fold 2, 460 of 460" in evaluate(BaselineHD(dim=32), data, holdout=2).notes[0]
    model = BaselineHD(dim=32).fit(data)
    assert "in training, 460 of" in model.notes_[0]
    assert model.decide(data).reasons.count("dead channel: wy") == 460


def test_a_resting_sensor_is_sound(model):
    rng = np.random.default_rng(0)
    X = rng.normal(0, 0.002, (50, 6, 128)) + np.c_[[0, 0.6, -0.8, 0, 0, 0]]
    assert not any(model.decide(X).reasons)


def test_a_coarse_sensor_may_be_flat_at_rest_but_not_amid_motion():
    rng = np.random.default_rng(0)
    moving = np.arange(400) % 2 == 1
    X = rng.normal(size=(400, 2, 32)) * np.where(moving[:, None], 5, [0.5, 0.2])[:, :, None]
    X = X.round()
    model = BaselineHD(dim=32).fit(X, moving)
    assert (np.ptp(X[:, 1], axis=1) == 0).sum() > 100 and not any(model.decide(X).reasons)
    X[:, 1] = 0
    assert np.array_equal(list(map(bool, model.decide(X).reasons)), moving)


def test_an_axis_may_be_flat_at_rest_if_others_with_its_steps_were():
    rng = np.random.default_rng(0)
    moving = np.arange(400) % 2 == 1
    X = (rng.normal(size=(400, 3, 32)) * np.where(moving[:, None], 9, [0.3, 1, 1])[:, :, None]).round()
    X[:, 2] += rng.normal(size=(400, 32)) / 10  # another sensor, with fine steps
    model = BaselineHD(dim=32).fit(X, moving)
    X[:2, 1], X[2, 2] = 0, 0
    assert model.decide(X[:3]).reasons == [None, "dead channel: 1", "dead channel: 2"]


@pytest.mark.parametrize(
    ("channels", "factor", "words"),
    [
        (slice(6), 1 / 4, "'ax', 'ay', 'az' read about 4 times less"),
        (slice(6), 1 / 9.81, "'ax', 'ay', 'az' read about .* less"),
        (slice(3), 9.81, "'ax', 'ay', 'az' read about .* more"),
        (slice(3, 6), 57.3, "'wx', 'wy', 'wz' read about .* more"),
        (slice(3, 6), 1 / 57.3, "'wx', 'wy', 'wz' read about .* less"),
    ],
)
def test_other_units_are_refused(model, channels, factor, words):
    X = NEW.X.copy()
    X[:, channels] *= factor
    with pytest.raises(InputError, match=words):
        model.decide(X)
    with pytest.warns(SensorWarning, match="same units"):
        model.predict(X)


def test_one_recording_in_other_units_is_named(model):
    X, recording = NEW.X.copy(), str(NEW.recordings[300])
    X[NEW.recordings == recording, :3] *= 9.81
    with pytest.raises(InputError, match=f"of recording '{recording}'"):
        predict(model, replace(NEW, X=X))


def test_people_may_differ_severalfold():
    rng = np.random.default_rng(0)
    y, person = np.arange(600) % 3, np.arange(600) // 100
    X = rng.normal(size=(600, 8, 52)) * ((1 + 4 * y) * np.array([1, 0.2, 1, 5, 2, 1])[person])[:, None, None]
    reasons = BaselineHD(dim=32).fit(X, y, person).decide(X).reasons
    assert set(reasons) <= {None, UNKNOWN} and reasons.count(UNKNOWN) < 0.02 * len(X)


@pytest.mark.parametrize(
    ("names", "sensors"),
    [
        (["ax", "gx", "ay", "gy", "az", "gz"], [[0, 2, 4], [1, 3, 5]]),
        (["X-axis (g)", "Y-axis (g)", "Z-axis (g)", "flex"], [[0, 1, 2], [3]]),
        (["x", "y"], [[0], [1]]),
    ],
)
def test_axes_are_found_by_name(names, sensors):
    assert sensors_of(names, len(names)) == sensors


@pytest.mark.verify
@pytest.mark.parametrize("source", ["dsads:{}/dsads", "uschad:{}/USC-HAD.zip"])
def test_nothing_fires_on_the_published_sets(source, real_data):
    result = evaluate(BaselineHD(dim=16, epochs=0), load_data(source.format(real_data)))
    assert not [note for note in result.notes if "dead" in note or "glitch" in note]
