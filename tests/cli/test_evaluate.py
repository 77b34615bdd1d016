"""What `hdsim evaluate` says of people, of classes and under stress."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn.metrics import precision_score, recall_score

from hdsim import BaselineHD, evaluate, load_data, train
from hdsim.cli import hdsim
from hdsim.workflows.stress import stressed


@pytest.fixture(scope="module")
def watch():
    return load_data("watch").subset(slice(None, None, 4))


def test_people_and_classes_are_counted_from_the_held_out_predictions(watch):
    result, predicted = evaluate(BaselineHD(dim=64), watch), np.empty_like(watch.y)
    for domain in np.unique(watch.domains):
        own = watch.domains == domain
        predicted[own] = train(BaselineHD(dim=64), watch, domain).predict(watch.X[own])
    accuracies = [np.mean((predicted == watch.y)[watch.people == person]) for person in range(1, 11)]
    assert [each.accuracy for each in result.people] == pytest.approx(accuracies)
    assert result.worst.person == 1 + np.argmin(accuracies)
    assert result.interval == pytest.approx(stats.ttest_1samp(accuracies, 0).confidence_interval())
    for name, score in (("recall", recall_score), ("precision", precision_score)):
        expected = score(watch.y, predicted, average=None)
        assert [getattr(each, name) for each in result.per_class] == pytest.approx(expected)


def test_one_person_gives_no_interval(watch):
    assert evaluate(BaselineHD(dim=16), watch.subset(watch.people == 1)).interval is None


def test_each_strain_is_what_its_name_says(watch):
    X, strains = watch.X, dict(stressed(watch))
    lengths = [np.linalg.norm(each[:, :3], axis=1) for each in (X, strains["any rotation"])]
    assert np.allclose(*lengths, atol=1e-4) and not np.allclose(X, strains["any rotation"], atol=0.1)
    assert ((strains["dead channel"] == 0).all(axis=2).sum(axis=1) == 1).all()
    assert np.allclose(np.abs(strains["gain error 30%"] - X), 0.3 * np.abs(X), atol=1e-5)
    assert (strains["noise 10%"] - X).std(axis=(0, 2)) == pytest.approx(0.1 * X.std(axis=(0, 2)), rel=0.1)
    assert (np.diff(strains["lost samples 30%"]) == 0).all(axis=1).mean() == pytest.approx(0.3, abs=0.02)
    assert not any("tilt" in name for name, _ in stressed(watch, triples=[]))


def test_axes_with_an_offset_are_not_tilted_about_zero(watch):
    offset = replace(watch, X=watch.X + np.float32([2048, 2048, 2048, 0, 0, 0])[:, None])
    tilted = dict(stressed(offset))["tilt 30 degrees"]
    assert np.array_equal(tilted[:, :3], offset.X[:, :3]) and not np.allclose(tilted[:, 3:], offset.X[:, 3:])


def test_the_command_reports_and_draws_stress(tmp_path):
    options = ["--holdout", "5", "--dim", "64", "--orientation", "any", "--triples", "ax,ay,az,wx,wy,wz"]
    arguments = ["evaluate", "watch", *options, "--stress", "--json", "-o", str(tmp_path / "page.html")]
    result = json.loads(CliRunner().invoke(hdsim, arguments).stdout)
    stress = {each["name"]: each["accuracy"] for each in result["stress"]}
    assert stress["any rotation"] > result["accuracy"] - 0.03 > stress["dead channel"]
    assert [each["person"] for each in result["people"]] == [9, 10]
    assert (tmp_path / "page.html").read_text().count("<img") == 2
