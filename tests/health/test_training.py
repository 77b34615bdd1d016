"""Training on data that are not quite sound."""

from dataclasses import replace

import numpy as np
import pytest

from hdsim import Accord, BaselineHD, InputError, evaluate, load_data, make_model

WATCH = load_data("watch")
SEEN, NEW = WATCH.subset(WATCH.domains != 5), WATCH.subset(WATCH.domains == 5)


def quick():
    return BaselineHD(dim=32, epochs=0)


@pytest.mark.parametrize("value", [2147483647, 32767, -999, 3e38])
@pytest.mark.parametrize("share", [1e-6, 0.01])
def test_glitches_do_not_move_the_scaling(value, share):
    X, rng = SEEN.X.copy(), np.random.default_rng(0)
    rows = np.ceil(share * len(X) * X.shape[2]).astype(int)
    X[rng.integers(len(X), size=rows), :, rng.integers(X.shape[2], size=rows)] = value
    given = X.copy()
    clean, model = quick().fit(SEEN), quick().fit(X, SEEN.y, SEEN.domains)
    assert model.model_.scaling.gain == pytest.approx(clean.model_.scaling.gain, rel=0.05)
    assert "glitches" in model.notes_[0] and not clean.notes_
    assert np.array_equal(X, given)


def test_a_glitch_costs_under_a_point():
    X = SEEN.X.copy()
    X[100, :, 7] = X[99, :, 71] = 2147483647
    model = make_model("baseline", dim=1024)
    assert model.fit(X, SEEN.y).score(NEW.X, NEW.y) > model.fit(SEEN).score(NEW) - 0.01


def test_the_peaks_of_a_rare_event_are_no_glitches():
    rng = np.random.default_rng(0)
    X, fall = rng.normal(0, 0.02, (600, 3, 64)), np.arange(600) % 20 == 0
    X[fall, :, 30:33] += rng.uniform(3, 6, (30, 3, 1))
    model = quick().fit(X, fall)
    assert not model.notes_
    assert model.model_.scaling.gain == pytest.approx(1024 / X.std(axis=(0, 2)))


def test_the_order_of_rows_does_not_hide_a_channel():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(4096, 2, 128)), np.arange(4096) % 4
    X[:, 1] *= y[:, None] ** 2
    order = rng.permutation(len(y))
    ordered, shuffled = (make_model("baseline", dim=256).fit(X[rows], y[rows]) for rows in (..., order))
    assert ordered.model_.scaling.gain == pytest.approx(shuffled.model_.scaling.gain)
    assert ordered.score(X, y) > 0.95
    assert not any(ordered.decide(X).reasons)


@pytest.mark.parametrize("label", ["ABD", "TRAP"])
def test_a_rare_class_does_as_well_as_if_it_were_repeated(label):
    own = np.flatnonzero(SEEN.y == label)
    few, others = own[np.arange(20) * len(own) // 20], np.flatnonzero(SEEN.y != label)
    rare, repeated = (
        Accord(rounds=4).fit(SEEN.subset(np.r_[others, rows])).score(NEW.subset(NEW.y == label))
        for rows in (few, np.resize(few, len(own)))
    )
    assert rare > max(repeated - 0.1, 0.3)


@pytest.mark.parametrize(
    ("channels", "factor", "named"),
    [
        (slice(3), 9.81, "'ax', 'ay', 'az'"),
        (slice(3), 1 / 9.81, "'ax'"),
        (slice(3, 6), 57.3, "'wx', 'wy', 'wz'"),
    ],
)
def test_one_person_in_other_units_is_refused_by_name(channels, factor, named):
    data = load_data("watch", groups=10)
    data.X[data.domains == 4, channels] *= factor
    for holdout in (None, 4, 7):
        with pytest.raises(InputError, match=f"{named}.* of subject 4 read about"):
            evaluate(quick(), data, holdout)


@pytest.mark.parametrize("person", [1, 4, 10])
def test_one_person_in_other_units_is_refused_within_a_group(person):
    data = load_data("watch", groups=10)
    data.X[data.domains == person, :3] *= 9.81
    with pytest.raises(InputError, match=r"'0', '1', '2' .*read about \d+ times more"):
        quick().fit(data.X, data.y)


def test_fit_keeps_a_datasets_names():
    model, order = quick().fit(SEEN), [3, 4, 5, 0, 1, 2]
    swapped = replace(
        NEW, X=NEW.X[:, order], schema=NEW.schema | {"channels": [NEW.channels[c] for c in order]}
    )
    assert model.schema_ == WATCH.schema
    assert np.array_equal(model.predict(swapped), model.predict(NEW.X))
    assert np.array_equal(model.scores(NEW), quick().fit(SEEN.X, SEEN.y, SEEN.domains).scores(NEW.X))
