import json
from dataclasses import replace

import numpy as np
import pytest

from hdsim import BaselineHD, Domino, InputError, Smore, evaluate
from hdsim.core.jobs import Runner
from hdsim.data import splits
from hdsim.engine.predictor import Predictor
from hdsim.faults import Campaign, run_campaign, trial_images
from hdsim.faults.models import Chance, Fault, inverted
from hdsim.faults.subjects import HDSubject
from hdsim.methods.evaluation import train
from hdsim.methods.registry import make_model
from hdsim.model.protection import PROTECTIONS

MODEL = BaselineHD(dim=64)


def run(data, model=MODEL, **plan):
    return run_campaign(model, data, runner=Runner(resume=False), **plan)


@pytest.fixture(scope="module")
def trained(data):
    return train(MODEL, data, holdout=1)


@pytest.mark.parametrize("protect", PROTECTIONS)
@pytest.mark.parametrize("method", ["accord", "baseline", "domino", "smore"])
def test_shortcuts_give_the_scores_of_the_corrupted_images(data, method, protect):
    fitted, X, encodings, recent = train(make_model(method, dim=41), data), data.X[:70], {}, {}
    models = [fitted.with_bits(bits).model_.with_protection(protect) for bits in (1, 8, 13)]
    subjects = [HDSubject(model, X, encodings) for model in models]
    assert len(encodings) == 1
    for memory in ("all", *subjects[0].memories):
        for rate in (0.003, 0.1):
            for model, subject in zip(models, subjects, strict=True):
                faults = subject.draw(memory, Fault("flip"), rate, Chance((0,)))
                expected = Predictor(model.with_images(inverted(model.images(), faults))).infer(X).scores
                np.testing.assert_array_equal(subject.scores(faults, recent), expected)


def test_only_touched_dimensions_are_encoded_again(data, trained, monkeypatch):
    subject, asked, elements = HDSubject(trained.model_, data.X, {}), [], Predictor.elements
    monkeypatch.setattr(Predictor, "elements", lambda *a: asked.append(a[-1].tolist()) or elements(*a))
    encoder, calibration = (subject.memories[name].layout.row_bits for name in ("encoder", "calibration"))
    subject.scores({"encoder": np.array([5 * encoder]), "calibration": np.array([9 * calibration])})
    assert asked == [[5, 9]]


def test_the_default_campaign_shows_class_memory_and_all_memories(data):
    campaign = run(data, trials=2)
    assert {(row.memory, row.bits) for row in campaign.rows} == {
        (memory, bits) for memory in ("class", "all") for bits in (1, 2, 4, 8)
    }
    assert (campaign.rows[0].rate, campaign.rows[-1].rate) == (1e-6, 0.15)
    clean = {bits: evaluate(BaselineHD(dim=64, bits=bits), data).accuracy for bits in (1, 2, 4, 8)}
    for row in campaign.rows:
        assert row.accuracy + row.loss == pytest.approx(clean[row.bits])
        assert row.ci95[0] <= row.loss <= row.ci95[1]
        assert row.exposed_bits == (64 * 3 * row.bits if row.memory == "class" else row.stored_bits)


@pytest.mark.parametrize("fault", ["flip", "count:40", "stuck1", "burst", "bit:msb"])
def test_every_trial_can_be_rebuilt_from_its_seed(data, trained, fault):
    rates = () if ":4" in fault else 0.1
    plan = {"fault": fault, "memory": "all", "protect": "parity", "seed": 7}
    (row,) = run(data, trained, holdout=1, rates=rates, trials=12, **plan).rows
    test = data.subset(data.domains == 1)
    sound = trained.model_.with_protection("parity")
    models = [sound.with_images(trial_images(trained, row, seed=7, trial=t, fold=1)) for t in range(12)]
    accuracies = [np.mean(Predictor(model).infer(test.X).scores.argmax(1) == test.y) for model in models]
    assert len(set(accuracies)) > 1
    assert row.accuracy == pytest.approx(np.mean(accuracies))
    assert (row.worst_accuracy, row.worst_trial) == (pytest.approx(min(accuracies)), np.argmin(accuracies))


def test_a_campaign_is_the_mean_of_its_folds(data):
    plan = {"bits": 2, "rates": 0.1, "memory": "all", "trials": 3}
    each = [run(data, holdout=fold.name, **plan).rows[0].loss for fold in splits.folds(data)]
    assert run(data, **plan).rows[0].loss == pytest.approx(np.mean(each))


def test_secded_undoes_any_single_flip_and_its_check_bits_are_exposed(data, trained):
    plain, secded = run(
        data, trained, fault="count:1", memory="all", protect=("none", "secded"), trials=200
    ).rows
    assert plain.worst_accuracy < plain.fault_free == secded.worst_accuracy
    assert secded.exposed_bits - plain.exposed_bits == secded.check_bits > plain.check_bits == 0


def test_precision_adds_trials_only_where_they_are_needed(data, trained):
    plan = {"rates": (1e-6, 0.1), "memory": "class", "trials": 5, "precision": 0.01}
    calm, noisy = run(data, trained, **plan).rows
    assert calm.trials == 5 < noisy.trials
    assert noisy.margin <= 0.01
    assert noisy == run(data, trained, rates=0.1, memory="class", trials=noisy.trials).rows[0]
    assert "did not reach the precision" in run(data, trained, max_trials=7, **plan).notes[-1]


@pytest.mark.parametrize("plan", [{}, {"precision": 0.02}])
def test_intervals_cover_the_loss_of_a_long_campaign(data, trained, plan):
    common = {"holdout": 1, "rates": (0.002, 0.02, 0.15), "memory": "class"}
    truth = run(data, trained, trials=4000, seed=1000, **common).rows
    runs = [run(data, trained, seed=seed, **common, **plan).rows for seed in range(60)]
    covered = [[r.ci95[0] <= t.loss <= r.ci95[1] for r, t in zip(rows, truth, strict=True)] for rows in runs]
    assert np.mean(covered) >= 0.93


def test_equal_bits_give_wider_codes_fewer_dimensions(data):
    plan = {
        "bits": (1, 4),
        "rates": 0.1,
        "trials": 2,
        "holdout": 1,
        "equal": ("dim", "class-bits", "total-bits"),
    }
    rows = {(row.equal, row.bits): row for row in run(data, memory="class", **plan).rows}
    assert [rows[equal, 1].dim for equal in plan["equal"]] == [64, 64, 64] and rows["dim", 4].dim == 64
    assert rows["class-bits", 4].exposed_bits == rows["dim", 1].exposed_bits
    wide = rows["total-bits", 4]
    assert 0 <= rows["dim", 1].stored_bits - wide.stored_bits < wide.stored_bits / wide.dim


def test_sensitivity_finds_the_top_bit_and_lists_every_memory(data):
    campaign = run(data, Smore(dim=32), holdout=1, bits=4, rates=0, sensitivity=True)
    assert [row.memory for row in campaign.by_memory] == [
        "encoder",
        "calibration",
        "class",
        "descriptor",
        "threshold",
    ]
    assert max(campaign.by_bit, key=lambda row: row.loss).fault == "bit:3"
    assert campaign.rows[0].ci95 == (0, 0)


@pytest.mark.parametrize("method", ["accord", "baseline"])
def test_training_faults_cost_accuracy_and_a_rate_of_zero_costs_none(data, method):
    plan = {"holdout": 1, "bits": 2, "fault": "training", "rates": (0, 0.5), "trials": 3}
    sound, ruined = run(data, make_model(method, dim=32), **plan).rows
    assert (sound.loss, sound.flips) == (0, 0)
    assert ruined.loss > 0.05 and ruined.flips > ruined.exposed_bits / 2


def test_a_cnn_is_struck_in_its_weights(data):
    pytest.importorskip("torch")
    plan = {"holdout": 1, "rates": (1e-5, 0.2), "trials": 3, "protect": ("none", "secded")}
    _, ruined, corrected, _ = run(data, make_model("cnn"), **plan).rows
    assert (ruined.bits, ruined.memory) == (8, "weights")
    assert ruined.loss > 0.2
    assert corrected.loss == 0 < corrected.flips


def test_settings_changed_after_training_do_not_relabel_rows(data):
    model = train(MODEL, data, holdout=1)
    before = run(data, model, rates=0.1, trials=2).rows
    assert run(data, model.set_params(bits=1, dim=8), rates=0.1, trials=2).rows == before


def test_testing_on_training_domains_is_pointed_out(data, trained):
    plan = {"rates": 0.1, "trials": 2}
    assert "trained on domains named 2, 3" in run(data, trained, **plan).notes[-1]
    assert not run(data, trained, holdout=1, **plan).notes


def test_other_data_finds_nothing_stale(data, tmp_path):
    plan = {"holdout": 1, "bits": 8, "rates": 0.1, "trials": 2, "runner": Runner(store=tmp_path / "jobs")}
    changed = replace(data, y=np.where(data.domains == 1, 0, data.y))
    first, second = run_campaign(MODEL, data, **plan), run_campaign(MODEL, changed, **plan)
    assert (
        first.rows
        != second.rows
        == run_campaign(MODEL, changed, **plan | {"runner": Runner(resume=False)}).rows
    )


def test_a_saved_campaign_loads_and_a_later_version_is_refused(data, trained, tmp_path):
    campaign, path = run(data, trained, trials=2, sensitivity=True), tmp_path / "faults.json"
    campaign.save(path)
    assert Campaign.load(path) == campaign
    path.write_text(json.dumps(campaign.to_dict() | {"version": 99}))
    with pytest.raises(InputError, match="version 99"):
        Campaign.load(path)


@pytest.mark.parametrize(
    ("model", "plan", "message"),
    [
        (MODEL, {"rates": 15}, "from 0 to 1, got 15"),
        (MODEL, {"rates": float("nan")}, "got nan"),
        (MODEL, {"bits": (1, 17)}, "got 17"),
        (MODEL, {"trials": 0}, "trials"),
        (MODEL, {"memory": "descriptor"}, "encoder, calibration, class, got 'descriptor'"),
        (MODEL, {"fault": "bit:3"}, "bit:msb"),
        (MODEL, {"fault": "count:100000"}, "lower its number"),
        (MODEL, {"fault": "count:3", "rates": 0.1}, "give no rates"),
        (MODEL, {"fault": "training", "protect": "parity"}, "no check bits"),
        (Domino(datapath="secded"), {}, "table of settings"),
        (Domino(bits=None), {}, "float model"),
    ],
)
def test_bad_plans_are_refused(data, model, plan, message):
    with pytest.raises(InputError, match=message):
        run(data, model, **plan)
