"""Finding triples, turning them, and what accord gains by it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hdsim import Accord, InputError, load_data, load_model
from hdsim.data.triples import units_of
from hdsim.model.front_end import FrontEnd
from hdsim.training.examples import Training
from hdsim.training.variation import varied, with_variation
from hdsim.workflows.stress import tilted

QUICK = {"dim": 32, "rounds": 0, "quantizer": "rounded"}
UNIT = FrontEnd(((0, 1, 2, 3, 4, 5),))


@pytest.fixture(scope="module")
def watch():
    return load_data("watch")


def spelled(*stems):
    return [stem.replace("?", axis).replace("!", axis.upper()) for stem in stems for axis in "xyz"]


@pytest.mark.parametrize(
    ("names", "units"),
    [
        (spelled("?"), [[0, 1, 2]]),
        (spelled("g?", "a?"), [[3, 4, 5, 0, 1, 2]]),
        (spelled("Gyro! (deg/s)", "Acc! (m/s^2)", "Mag!"), [[3, 4, 5, 0, 1, 2, 6, 7, 8]]),
        (spelled("Acceleration ? (m/s^2)", "Gyroscope ? (rad/s)"), [[0, 1, 2, 3, 4, 5]]),
        (spelled("hand_acc_?", "hip_acc_?", "hand_gyro_?"), [[0, 1, 2, 6, 7, 8], [3, 4, 5]]),
        (spelled("imu1.a?", "imu2.a?", "imu2.g?"), [[0, 1, 2], [3, 4, 5, 6, 7, 8]]),
        (spelled("imu_a_acc_?", "imu_b_acc_?", "imu_a_gyro_?"), [[0, 1, 2, 6, 7, 8], [3, 4, 5]]),
        (spelled("rotationRate.?", "userAcceleration.?", "gravity.?"), [[6, 7, 8, 0, 1, 2, 3, 4, 5]]),
        (spelled("?_acc_16g", "?_gyro"), [[0, 1, 2, 3, 4, 5]]),
        (spelled("wrist_?", "ankle_?"), [[0, 1, 2], [3, 4, 5]]),
        ([*spelled("rot_?"), "rot_w", *spelled("pos_?", "euler!", "a?")], [[10, 11, 12]]),
        (spelled("acc_? (wrist)", "acc_? (ankle)", "gyro_? (wrist)"), [[0, 1, 2, 6, 7, 8], [3, 4, 5]]),
        (spelled("acc[0].?", "acc[1].?"), [[0, 1, 2], [3, 4, 5]]),
        (spelled("p1_gyro_?_dps", "p1_acc_?_mg", "p?"), [[3, 4, 5, 0, 1, 2]]),
        (spelled("leftacc?", "leftgyro?", "rightacc?"), [[0, 1, 2, 3, 4, 5], [6, 7, 8]]),
        (["emg0", "emg1", "flex", "x", "y"], []),
    ],
)
def test_units_are_found_by_name(names, units):
    assert units_of(names) == units


def test_a_unit_turns_as_one_and_other_channels_stay():
    rng = np.random.default_rng(0)
    X, quaternions = rng.normal(size=(5, 7, 9)).astype(np.float32), rng.normal(size=(5, 1, 4))
    turned = varied(X, np.arange(5), UNIT, quaternions, np.ones((5, 7)))
    matrices = Rotation.from_quat(np.roll(quaternions[:, 0], -1, axis=1)).as_matrix()
    expected = np.concatenate([matrices @ X[:, :3], matrices @ X[:, 3:6], X[:, 6:]], axis=1)
    assert turned == pytest.approx(expected, abs=1e-5)


def angles(turned):
    """Of windows whose first triple was the identity."""
    return np.degrees(Rotation.from_matrix(turned[:, :3].astype(float)).magnitude())


def test_turns_have_the_stated_sizes():
    X, zeros = np.tile(np.eye(3, dtype=np.float32), (2000, 2, 1)), np.zeros(2000, int)
    assert angles(tilted(X, UNIT, 30, np.random.default_rng(0))) == pytest.approx(30, abs=0.01)
    slight, free = (
        with_variation(Training(X, zeros, zeros), replace(UNIT, keeps_axes=keeps), 0, seed=0).X
        for keeps in (True, False)
    )
    assert np.sqrt(np.mean(angles(slight) ** 2) / 3) == pytest.approx(10, abs=0.3)
    assert np.abs(free.mean(axis=0)).max() < 0.03


def test_gains_scale_swings_no_more_than_they_vary_and_leave_levels():
    sizes, zeros = (
        np.exp(np.random.default_rng(0).normal(0, [0.5, 0.11, 0], (12_288, 3))),
        np.zeros(12_288, int),
    )
    X = np.float32(5 + sizes[:, :, None] * np.tile([-1, 1], 4))
    scaled = with_variation(Training(X, zeros, zeros), FrontEnd(), 0.2, seed=0).X
    assert np.allclose(scaled.mean(axis=2), 5, atol=1e-4)
    assert np.log(scaled.std(axis=2) / sizes).std(axis=0) == pytest.approx([0.2, 0.1, 0], abs=0.01)


@pytest.mark.parametrize(
    ("orientation", "degrees", "most"), [("roughly-fixed", 30, 0.04), ("any", None, 0.02)]
)
def test_a_turned_sensor_costs_little(watch, orientation, degrees, most):
    seen, new = watch.subset(watch.domains != 5), watch.subset(watch.domains == 5)
    turned = tilted(new.X, UNIT, degrees, np.random.default_rng(0))
    fixed, model = (Accord(orientation=each).fit(seen) for each in ("fixed", orientation))
    assert model.score(turned, new.y) > max(model.score(new) - most, fixed.score(turned, new.y) + 0.02, 0.8)


def test_stated_triples_equal_found_ones_and_are_saved(watch, tmp_path):
    data = watch.subset(slice(None, None, 10))
    found = Accord(**QUICK).fit(data)
    named = Accord(triples=[[name.upper() for name in data.channels]], **QUICK).fit(data)
    Accord(triples=[[0, 1, 2, 3, 4, 5]], **QUICK).fit(data.X, data.y, data.domains).save(tmp_path / "m")
    assert found.model_.config.front_end == UNIT
    for model in (named, load_model(tmp_path / "m")):
        assert np.array_equal(model.scores(data.X), found.scores(data.X))
    for plain in (Accord(triples=[], **QUICK), Accord(orientation="fixed", **QUICK)):
        assert plain.fit(data).model_.config.channels == 6


@pytest.mark.parametrize(
    ("spoil", "doubt"),
    [
        (lambda X: 2048 + 50 * X, "never negative"),
        (lambda X: X / 100 + np.float32([[0], [0], [-1]]), "hardly move"),
        (lambda X: X * np.float32([[1], [1], [0]]), "constant"),
    ],
)
def test_axes_that_are_no_vector_around_zero_stay_plain(watch, spoil, doubt):
    data = watch.subset(slice(None, None, 10))
    data.X[:, :3] = spoil(data.X[:, :3])
    model = Accord(**QUICK).fit(data)
    assert model.model_.config.front_end.units == ((3, 4, 5),)
    assert any(doubt in note and "'ax'" in note for note in model.notes_)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"orientation": "any"}, "needs x, y, z triples"),
        ({"triples": [0, 1, 2]}, "a list for each unit"),
        ({"triples": [[0, 1]]}, "three at a time"),
        ({"triples": [[0, 1, 1]]}, "no channel twice"),
        ({"triples": [[0, 1, 6]]}, "from 0 to 5"),
        ({"triples": [["ax", "ay", "az"]]}, "names the channel 'ax'"),
        ({"encoder_options": {"stride": 17}}, "stride must be"),
    ],
)
def test_bad_settings_are_named(watch, params, message):
    with pytest.raises(InputError, match=message):
        Accord(**params).fit(watch.X[::20], watch.y[::20])


@pytest.mark.parametrize(
    ("orientation", "note"),
    [("fixed", "does not use the triples"), ("any", "'wx', 'wy', 'wz' are in no triple")],
)
def test_what_goes_unused_is_noted(watch, orientation, note):
    model = Accord(orientation=orientation, triples=[["0", "1", "2"]], **QUICK).fit(
        watch.subset(slice(None, None, 10))
    )
    assert any(note in each for each in model.notes_)
