"""Reading whole recordings, and the figures that judge answers on them."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from hdsim import InputError, load_data
from hdsim.data.events import Figures


def test_a_window_lies_at_every_hop_and_has_the_label_at_its_centre(session, read):
    data = read(session)
    assert data.starts.tolist() == list(range(0, len(session) - 31, 8))
    assert data.y.tolist() == [label or "none" for label in session.label[data.starts + 16]]
    assert np.array_equal(data.X[5].T, session[["a", "b", "c"]][40:72])
    assert np.flatnonzero(data.restarts).tolist() == [0]


def test_a_gap_or_another_person_restarts(make_log, read):
    log = make_log(people=2, bursts=4)
    log.loc[(log.subject == 1) & (log.index >= 200), "time_s"] += 60
    data = read(log, window=8)  # Windows that abut would follow each other by their starts alone.
    assert data.starts[data.restarts].tolist() == [0, 200, (log.subject == 1).sum()]


def test_a_named_background_is_found_in_any_spelling(session, read, quick):
    data = read(session.replace({"label": {"": "Idle"}}), background=" idle")
    model = quick().fit(data)
    assert model.classes_[model.background_] == "Idle"
    assert set(model.decide(data).predictions) == {None, "shake", "wave", "tap"}


def test_whole_numbers_stay_numbers_beside_none(make_log, read, quick):
    log = make_log(people=2, labels=(7, 12))
    model = quick().fit(read(log))
    decision = model.decide(load_data(log, schema=model.schema_))
    assert set(decision.predictions) == {None, 7, 12} and {event.label for event in decision.events} == {
        7,
        12,
    }


def test_an_event_between_two_centres_takes_the_nearer_window(session, read):
    log = session.assign(label="")
    log.loc[97:99, "label"], log.loc[205:206, "label"] = "tap", "knock"
    data = read(log)
    assert [
        (start + 16, label) for start, label in zip(data.starts, data.y, strict=True) if label != "none"
    ] == [(96, "tap"), (208, "knock")]


@pytest.mark.parametrize(
    ("change", "background", "message"),
    [
        (lambda log: log, "rest", "has no label 'rest'; give --background one of 'shake'"),
        (lambda log: log.replace({"label": {"": "idle"}}), "", "every window of frame has a label"),
        (lambda log: log.drop(columns="label"), "", "has no labels"),
    ],
)
def test_a_background_that_is_not_there_is_refused(session, read, change, background, message):
    with pytest.raises(InputError, match=message):
        read(change(session), background=background)


def test_a_column_that_marks_events_is_no_channel(session, read):
    assert read(session.assign(button=(session.label != "") * 1)).channels == ("a", "b", "c")


def test_shorter_windows_keep_their_centres_and_labels(session, read):
    wide, narrow = read(session).cropped(11), read(session, window=11, hop=1)
    assert np.array_equal(wide.X, narrow.X[wide.starts]) and np.array_equal(wide.y, narrow.y[wide.starts])


@given(st.lists(st.tuples(st.integers(-1, 2), st.integers(-1, 2), st.booleans()), min_size=1, max_size=40))
def test_the_figures_follow_their_definitions(rows):
    truth, answers, restarts = map(np.array, zip(*rows, strict=True))

    def events(labels):
        runs = groupby(range(len(labels)), lambda i: (labels[i], restarts[: i + 1].sum()))
        return [(label, set(run)) for (label, _), run in runs if label >= 0]

    def met(these, those):
        return [any(label == other and run & more for other, more in those) for label, run in these]

    true, said, figures = events(truth), events(answers), Figures.of(truth, answers, restarts)
    assert figures[2:] == (len(true), sum(met(true, said)), met(said, true).count(False))
    assert figures.accuracy == np.mean(truth == answers)
    if true:
        expected = f1_score(truth, answers, labels=np.unique(truth[truth >= 0]), average="macro")
        assert figures.macro_f1 == pytest.approx(expected)


@pytest.mark.parametrize("rate", [20, 10, 5])
def test_events_of_one_sample_outlast_a_lower_rate(session, read, rate):
    log = session.assign(label=np.where(np.arange(len(session)) % 301 == 150, "tap", ""))
    assert np.count_nonzero(read(log, rate=rate).y == "tap") == np.count_nonzero(log.label[:-90] == "tap")


def test_an_instant_between_two_samples_is_labelled(session, read, tmp_path):
    session.drop(columns="label").to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "taps.csv").write_text("start,end,label\n10.01,10.02,tap\n50.03,50.03,tap\n")
    data = read(tmp_path / "log.csv", labels=tmp_path / "taps.csv")
    assert (data.starts[data.y == "tap"] + 16).tolist() == [200, 1000]


def test_pamap2_keeps_what_lies_between_its_activities(tmp_path):
    table = np.random.default_rng(0).normal(size=(1600, 54))
    table[:, 0], table[:, 1] = np.arange(1600) / 100, np.repeat([0, 1, 24, 4], 400)
    (tmp_path / "Protocol").mkdir()
    np.savetxt(tmp_path / "Protocol/subject101.dat", table, fmt="%.3f")
    data = load_data(f"pamap2:{tmp_path}", window=100, hop=100, background="")
    assert data.y.tolist() == np.repeat(["none", "1", "none", "4"], 4).tolist() and data.restarts.sum() == 1
