"""The commands, from logs to events and to hardware."""

import csv
import json

import numpy as np
import pytest

from hdsim import InputError, cosimulate, evaluate_stream, explore, load_data, load_model, run_campaign
from hdsim.cli import main
from hdsim.core.jobs import Runner
from hdsim.faults import Campaign

READING = "--window", "32", "--hop", "8", "--background", ""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return err if status else json.loads(out)

    return run


def test_evaluate_reports_the_stream_figures_and_draws_them(run, make_log, tmp_path):
    make_log().replace({"label": {"tap": "<b>tap"}}).to_csv("log.csv", index=False)
    result = run("evaluate", "log.csv", "--stream", *READING, "--dim", 128, "-o", "report.html")
    assert result["events"] == 96 == sum(each["events"] for each in result["per_class"])
    assert result["events_found"] > 0.9 and result["macro_f1"] > 0.8 and 2 <= result["delay_s"] < 3
    alarms = sum(each["false_alarms"] for each in result["per_class"])
    assert result["false_alarms_per_hour"] == pytest.approx(alarms / result["hours"])
    assert result["curve"][0]["events_found"] >= result["curve"][-1]["events_found"]
    page = (tmp_path / "report.html").read_text()
    assert page.count("data:image/svg") == 2 and "<b>tap" not in page


def test_without_a_background_the_pauses_raise_alarms(make_log, read, quick):
    log = make_log()
    blind, taught = (
        evaluate_stream(quick(), read(log, stream=True, background=each), holdout=1) for each in (None, "")
    )
    assert blind.hours == taught.hours and blind.accuracy < 0.6 < 0.8 < taught.accuracy
    assert blind.false_alarms_per_hour > taught.false_alarms_per_hour


def test_one_person_is_cut_into_stretches_of_time(session, read, quick):
    result = evaluate_stream(quick(), read(session))
    assert result.split == "contiguous" and len(result.folds) == 5 and result.events == 24


def test_hours_need_a_rate(session, read, quick):
    with pytest.raises(InputError, match="give --rate"):
        evaluate_stream(quick(), read(session.drop(columns="time_s")))


def test_predict_writes_confidence_and_events(run, model, session):
    model.save("m.hdsim")
    session.drop(columns="label").to_csv("new.csv", index=False)
    result = run("predict", "m.hdsim", "new.csv", "-o", "windows.csv", "--events", "events.csv")
    assert len(result["confidence"]) == len(result["predictions"]) and None in result["predictions"]
    with open("events.csv") as events, open("windows.csv") as windows:  # noqa: PTH123
        rows, first = list(csv.DictReader(events)), next(csv.DictReader(windows))
    assert [(row["label"], int(row["start"])) for row in rows] == [
        (e["label"], e["start"]) for e in result["events"]
    ]
    assert float(first["confidence"]) == pytest.approx(result["confidence"][0], abs=1e-4)

    session[:45].to_csv("quiet.csv", index=False)
    for _ in range(2):
        assert run("predict", "m.hdsim", "quiet.csv", "--events", "events.csv")["events"] == []
    assert "not a table of events" in run(
        "predict", "m.hdsim", "new.csv", "--events", "windows.csv", status=2
    )


def test_adapt_adds_a_class_that_is_then_found(run, model, make_log):
    model.save("m.hdsim")
    labels = "shake", "wave", "tap", "knock"
    make_log(people=1, bursts=8, labels=labels, seed=2).to_csv("lesson.csv", index=False)
    make_log(people=1, labels=labels, seed=3).to_csv("later.csv", index=False)
    assert run("adapt", "m.hdsim", "lesson.csv", "-o", "own.hdsim")["added"] == ["knock"]
    before, after = (run("predict", name, "later.csv") for name in ("m.hdsim", "own.hdsim"))
    assert sum(event["label"] == "knock" for event in after["events"]) >= 4
    assert after["accuracy"] > before["accuracy"] + 0.03
    assert "is also an input" in run("adapt", "m.hdsim", "lesson.csv", "-o", "m.hdsim", status=2)


def test_adapt_without_labels_needs_every_class(run, model, session, data, tmp_path):
    model.save("m.hdsim")
    session[:150].to_csv("short.csv", index=False)
    assert "too little of" in run(
        "adapt", "m.hdsim", "short.csv", "--unlabelled", "-o", "own.hdsim", status=2
    )
    assert not (tmp_path / "own.hdsim").exists()
    session.drop(columns="label").to_csv("day.csv", index=False)
    assert not run("adapt", "m.hdsim", "day.csv", "-o", "own.hdsim")["labelled"]
    assert not np.array_equal(load_model("own.hdsim").scores(data), model.scores(data))


def test_windows_and_strides_are_compared_at_the_same_instants(data, quick):
    options = {
        "dims": [64],
        "bits": [2],
        "lanes": [4],
        "trials": 2,
        "holdout": 1,
        "rate": 0,
        "runner": Runner(resume=False),
    }
    result = explore(data, [quick()], windows=[8, 32], strides=[1, 2], **options)
    points = {(p.window, p.stride): p for p in result.points if (p.input_bits, p.element_bits) == (12, 8)}
    assert points.keys() == {(8, 1), (8, 2), (32, 1), (32, 2)}
    assert points[32, 1].accuracy == evaluate_stream(quick(dim=64, bits=2), data, holdout=1).accuracy
    assert points[32, 1].accuracy > points[8, 1].accuracy and points[32, 1].cycles > points[32, 2].cycles
    with pytest.raises(InputError, match="window"):
        explore(data, [quick()], windows=[33], **options)


def test_the_core_decides_as_golden_does(require, model, session, tmp_path):
    new, options = (
        load_data(session, schema=model.schema_),
        {"waveform": tmp_path / "w.vcd", "simulator": require("native")},
    )
    result = cosimulate(model, new, **options)
    assert (result.windows, result.mismatches) == (len(new), 0)
    assert result.compared >= len(new) * (2 * 128 + 4 + 2 + 6)


def test_campaigns_strike_the_decision_stage(require, model, session, tmp_path):
    new = load_data(session, schema=model.schema_)
    plan = {"rates": [0.05], "trials": 10, "spot_check": 6, "simulator": require("native")}
    campaign = run_campaign(
        model,
        new,
        memory=["levels", "policy", "sensors", "confidence", "all"],
        runner=Runner(resume=False),
        **plan,
    )
    losses = {row.memory: row.loss for row in campaign.rows}
    assert min(losses["levels"], losses["policy"], losses["sensors"]) > 0.01 and losses["confidence"] == 0
    assert campaign.rows[-1].exposed_bits == sum(
        each.bits for each in model.deciding_model_.config.memories.values()
    )
    answers = [label or "none" for label in model.decide(new).predictions]
    assert campaign.rows[0].fault_free == np.mean(new.y == answers)
    assert len(campaign.replays) == 6 and campaign.mismatches == 0
    campaign.save(tmp_path / "c.json")
    assert Campaign.load(tmp_path / "c.json").plan.decide
