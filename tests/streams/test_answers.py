"""Confidence, declining, decoding, and samples in chunks."""

import copy
import pickle
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdsim import Accord, InputError, SensorWarning, evaluate_stream, load_data, load_model, make_model
from hdsim.data import splits
from hdsim.data.events import Figures
from hdsim.methods.answers import UNKNOWN

CHANNELS = ["a", "b", "c"]


def joined(parts):
    names = ("predictions", "confidence", "reasons", "events")
    return {name: [item for part in parts for item in getattr(part, name)] for name in names}


@pytest.fixture(scope="module")
def watch():
    data = load_data("watch")
    seen, new = data.subset((data.domains != 1) & (data.y != "PEN")), data.subset(data.domains == 1)
    return Accord().fit(seen), new.subset(new.y != "PEN"), new.subset(new.y == "PEN")


def test_confidence_is_calibrated_and_few_sound_windows_are_declined():
    data = load_data("watch")
    chances, right, declined = np.empty((3, len(data)))
    for _, train, test in splits.folds(data):
        model, new = Accord().fit(data.subset(train)), data.subset(test)
        decision, forced = model.decide(new), model.predict(new)
        chances[test], right[test], declined[test] = (
            decision.confidence,
            forced == new.y,
            np.equal(decision.reasons, UNKNOWN),
        )
        assert decision.predictions == np.where(declined[test], None, forced).tolist()
    assert np.abs(np.bincount((10 * chances).astype(int), chances - right)).sum() / len(data) < 0.05
    assert chances[right == 1].mean() > chances[right == 0].mean() + 0.1
    assert 0 < declined.mean() < 0.02


def test_an_unknown_activity_gets_less_confidence_and_noise_is_declined(watch):
    model, new, unknown = watch
    assert np.median(model.decide(unknown).confidence) < np.quantile(model.decide(new).confidence, 0.25)
    noise = np.random.default_rng(0).normal(size=(50, 6, 128))
    decision = model.decide(noise)
    assert decision.reasons.count(UNKNOWN) == decision.predictions.count(None) == 50


@pytest.mark.parametrize("settings", [{}, {"bits": None}, {"bits": 1}])
@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_every_method_gives_chances_and_keeps_them_when_saved(make_windows, tmp_path, method, settings):
    X, y, domains = make_windows(classes=4, noise=2)
    model = make_model(method, dim=64, **settings).fit(X, y, domains)
    chances = model.predict_proba(X)
    assert chances.sum(axis=1) == pytest.approx(1) and chances.min() >= 0
    assert np.array_equal(chances.argmax(axis=1), model.predict(X))
    assert chances.max(axis=1).tolist() == model.decide(X).confidence and np.ptp(chances.max(axis=1)) > 0.1
    model.save(tmp_path / "m")
    for again in (load_model(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert again.decide(X) == model.decide(X)


def test_another_width_decides_as_a_model_trained_at_it(data, model, quick):
    assert model.with_bits(2).decide(data) == quick(bits=2).fit(data).decide(data)


def test_without_a_stage_there_is_no_confidence(data, quick):
    model = quick(decision=False).fit(data)
    assert set(model.decide(data).confidence) == {None}
    with pytest.raises(InputError, match="no decision stage"):
        model.predict_proba(data)


def test_the_decoder_cuts_false_alarms(model, session):
    new, numbers = load_data(session, schema=model.schema_), {"shake": 0, "wave": 1, "tap": 2}

    def figures(labels):
        return Figures.of(
            *(np.array([numbers.get(x, -1) for x in each]) for each in (new.y, labels)), new.restarts
        )

    decoded, alone = figures(model.decide(new).predictions), figures(model.predict(new))
    assert decoded.share_found >= 0.9 and decoded.false_alarms < alone.false_alarms / 3


def test_events_lie_where_they_happened(model, session):
    events = model.decide(load_data(session, schema=model.schema_)).events
    assert np.mean([np.mean(session.label[event.start : event.end] == event.label) for event in events]) > 0.8
    assert all(a.end <= b.start for a, b in pairwise(events))


def test_recall_moves_the_operating_point(make_log, read, quick):
    data = read(make_log(noise=1.6))
    low, high = (evaluate_stream(quick(recall=recall), data, holdout=1) for recall in (0.2, 0.97))
    assert 0.2 <= low.events_found < high.events_found - 0.2
    assert low.false_alarms_per_hour < high.false_alarms_per_hour


def test_recall_needs_a_background(make_windows, quick):
    with pytest.raises(InputError, match="--background"):
        quick(recall=0.9).fit(*make_windows())


def test_a_held_out_domain_changes_no_setting(make_log, read, quick):
    log = make_log()
    spoiled = log.assign(label=log.label.where(log.subject != 4, log.label[::-1].to_numpy()))
    first, second = (evaluate_stream(quick(), read(each), holdout=4) for each in (log, spoiled))
    assert first.timelines[0].predicted == second.timelines[0].predicted and first.macro_f1 > second.macro_f1


@given(st.lists(st.integers(0, 90), min_size=1, max_size=8).filter(any), st.sampled_from([8, 3, 45]))
def test_chunks_of_any_size_give_the_whole_recordings_answers(model, session, sizes, hop):
    log = session[:700].copy()
    log.loc[300:360, "b"] = 0.25
    whole = model.decide(load_data(log, schema=model.schema_, hop=hop))
    cuts, stream, parts = (
        np.cumsum(np.resize(sizes, 700 * len(sizes))),
        model.stream(hop=hop, recording="frame"),
        [],
    )
    for chunk in np.split(log[CHANNELS].to_numpy(), cuts[cuts < 700]):
        parts.append(stream.push(chunk))
    answered = len(joined(parts)["predictions"])
    assert joined([*parts, stream.flush()]) == vars(whole) and answered == len(whole.predictions) - 3
    assert whole.events and (hop > 8 or "dead channel: b" in whole.reasons)


def test_a_gap_starts_the_stream_afresh(model, session):
    log = session[:900].copy()
    log.loc[405:, "time_s"] += 60
    stream, rows = model.stream(recording="frame"), log[CHANNELS].to_numpy()
    parts = [
        stream.push(rows[:405]),
        stream.flush(),
        stream.flush(),
        *map(stream.push, rows[405:]),
        stream.flush(),
    ]
    assert joined(parts) == vars(model.decide(load_data(log, schema=model.schema_)))


def test_a_stream_takes_constant_memory(model, session):
    stream, rows, held = model.stream(), session[CHANNELS].to_numpy(), []
    tracemalloc.start()
    for _ in range(30):
        stream.push(rows)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[9] < rows.nbytes


def test_a_bad_chunk_is_refused_and_loses_nothing(model, session):
    rows, stream = session[CHANNELS].to_numpy()[:400], model.stream()
    first = stream.push(rows[:100])
    for chunk, message in (
        (rows.T, "3 channels"),
        (rows * np.nan, "sample 100 holds nan"),
        ("abc", "real numbers"),
    ):
        with pytest.raises(InputError, match=message):
            stream.push(chunk)
    assert joined([first, stream.push(rows[100:])]) == vars(model.stream().push(rows))
    with pytest.warns(SensorWarning, match="times more"):
        model.stream().push(1000 * rows)


def test_a_stream_keeps_the_model_that_it_began_with(model, data, session):
    own, rows = copy.copy(model), session[CHANNELS].to_numpy()
    stream = own.stream()
    own.partial_fit(data.X[:20], ["new"] * 20)
    assert stream.push(rows) == model.stream().push(rows)


def test_recall_gives_up_no_event_unless_that_spares_a_false_alarm(make_log, read, quick):
    data = read(make_log(noise=0.1, labels=("wave",)))
    balanced, asked = (evaluate_stream(quick(recall=recall), data, holdout=1) for recall in (None, 0.8))
    assert (asked.events_found, asked.macro_f1) == (1, pytest.approx(balanced.macro_f1, abs=0.01))


def test_chances_are_those_of_the_forced_choice_whatever_the_decoder(data, model, quick):
    assert np.array_equal(quick(recall=0.3).fit(data).predict_proba(data), model.predict_proba(data))


def test_a_declined_window_has_little_confidence(make_windows):
    X, y, domains = make_windows(noise=0.1)
    model = Accord(dim=128, rounds=2).fit(X, y, domains)
    X[0, 1], X[1:40] = 0, np.random.default_rng(0).normal(size=X[1:40].shape)
    decision = model.decide(X)
    declined = np.array(decision.confidence)[np.equal(decision.reasons, UNKNOWN)]
    assert (
        decision.confidence[0] == 0
        and len(declined) > 20
        and declined.max() < 0.51 < min(decision.confidence[40:])
    )


def test_labels_are_known_however_they_are_typed(make_log, read, quick):
    data = read(make_log(people=2, labels=(1, 10)))
    model, X = quick().fit(data), data.X[data.y == "1"][:10]
    assert model.score(X, [1] * 10) == model.score(X, ["1"] * 10) > 0
    for label in (1, 1.0, "1", "None"):
        assert model.partial_fit(X, [label] * 10).classes_.tolist() == ["1", "10", "none"]
    with pytest.raises(InputError, match="empty label"):
        model.partial_fit(X, [""] * 10)
