import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from hdsim import Domino, evaluate, load_data
from hdsim.cli import hdsim
from hdsim.core.errors import InputError
from hdsim.core.jobs import Runner
from hdsim.data.splits import folds
from hdsim.studies.papers import STUDIES, measure, run_studies, run_study
from hdsim.studies.papers.subsets import imbalanced, keep_back, sample, shuffled_folds


@pytest.fixture(scope="module")
def source(make_windows, tmp_path_factory):
    X, y, domains = make_windows(windows=135, noise=1.5)
    X[domains == 3] += np.float32([2, -2, 2])[:, None]
    path = tmp_path_factory.mktemp("study") / "made.npz"
    np.savez(path, X=X, y=y, domains=domains)
    return path


@pytest.fixture(scope="module")
def data(source):
    return load_data(source)


@pytest.fixture(scope="module")
def runner(source):
    return Runner(store=source.with_name("results.sqlite"))


@pytest.fixture(scope="module")
def results(data, runner, source):
    done = run_studies(data, only="hdc", seeds=1, runner=runner, output=source.parent)
    return {result.name: result for result in done}


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_writes_a_table_json_and_a_figure(name, results, source):
    rows, stem = results[name].rows, source.with_name(name)
    assert json.loads(stem.with_suffix(".json").read_text())["rows"] == rows
    with stem.with_suffix(".csv").open() as file:
        assert [row["series"] for row in csv.DictReader(file)] == [row["series"] for row in rows]
    figure = stem.with_suffix(".svg").read_text()
    assert all(row["series"] in figure for row in rows)
    assert {line[0] for line in results[name].tables()[0].rows} == {row["series"] for row in rows}


@pytest.mark.parametrize("name", sorted(STUDIES.keys() - {"leakage"}))
def test_no_cell_trains_on_its_test_domain(name, data):
    for cell in STUDIES[name].cells(data, 1):
        assert not set(data.domains[cell.fold.train]) & set(data.domains[cell.fold.test])


def test_rows_are_the_mean_and_spread_of_evaluate_over_seeds(data, runner):
    rows = run_study("regeneration", data, seeds=2, runner=runner).rows
    (row,) = (row for row in rows if row["x"] == 0.5)
    expected = [evaluate(Domino(regeneration_rate=0.5, random_state=seed), data).accuracy for seed in (0, 1)]
    assert expected[0] != expected[1]
    assert (row["accuracy"], row["accuracy_sd"]) == pytest.approx(
        (np.mean(expected), np.std(expected, ddof=1))
    )


def test_shared_cells_are_fitted_once(data, tmp_path, monkeypatch):
    fits, fit_rows = [], measure.fit_rows
    monkeypatch.setattr(measure, "_warm_up", lambda *_: None)
    monkeypatch.setattr(measure, "fit_rows", lambda *args: fits.append(1) or fit_rows(*args))
    options = {"only": "hdc", "seeds": 1, "runner": Runner(store=tmp_path / "s.sqlite")}
    first = run_study("partial", data, **options)
    assert len(fits) == len(first.cells) == 10
    assert run_study("scaling", data, **options).cells == first.cells
    assert len(fits) == 10


def test_threshold_study_flags_the_shifted_domain(results):
    cells = [cell for cell in results["threshold"].cells if cell["fold"] == 3]
    flagged = [cell["flagged_unseen"] for cell in cells if cell["series"] == "fixed"]
    assert flagged == sorted(flagged)
    assert flagged[0] < flagged[-1] == 1
    assert cells[-1]["auroc"] > 0.7
    assert cells[-1]["flagged_unseen"] > cells[-1]["flagged_seen"]


def test_cnns_run_one_seed(data, runner, monkeypatch):
    pytest.importorskip("torch", reason="the CNN rivals need the baselines extra")
    monkeypatch.setattr("hdsim.rivals.cnn.FEWEST_STEPS", 1)
    rows = run_study("imbalance", data, only="cnn", runner=runner).rows
    assert {(row["series"], row["seeds"], row["accuracy_sd"]) for row in rows} == {
        ("RSC", 1, None),
        ("AND-mask", 1, None),
    }


def test_subsets(data):
    fold = folds(data)[-1]
    small, large = (sample(fold.train, share, 0) for share in (0.1, 0.5))
    assert (len(small), len(large)) == (9, 45)
    assert set(small) < set(large) < set(fold.train)
    skewed = data.domains[imbalanced(data, fold, 2, 0).train]
    assert ((skewed == 2).sum(), (skewed == 1).sum()) == (45, 19)
    assert all(len(set(data.domains[part.train])) == 3 for part in shuffled_folds(data, 0))


def test_kept_back_windows_share_no_sample_with_training():
    watch = load_data("watch")
    rows = folds(watch)[0].train
    train, kept = keep_back(watch, rows)
    assert set(watch.domains[kept]) == set(watch.domains[train]) == set(watch.domains[rows])
    same = watch.recordings[train, None] == watch.recordings[kept]
    assert np.abs(watch.starts[train, None] - watch.starts[kept])[same].min() >= watch.X.shape[2]


def test_bad_requests_are_refused_before_any_training(data):
    with pytest.raises(InputError, match="at least 3 domains"):
        run_studies(data.subset(data.domains < 3))
    with pytest.raises(InputError, match="different names"):
        run_study("domains", data, data)
    with pytest.raises(InputError, match="has no cnn methods"):
        run_study("threshold", data, only="cnn")
    with pytest.raises(InputError, match="no labels"):
        run_study("domains", replace(data, y=None))


def test_command(source, tmp_path):
    command = ["study", "regeneration", str(source), "--seeds", "1", "-o", str(tmp_path / "out")]
    command += ["--store", str(tmp_path / "cells.sqlite")]
    shown = CliRunner().invoke(hdsim, command)
    assert shown.exit_code == 0, shown.output
    assert (tmp_path / "cells.sqlite").exists()
    written = json.loads((tmp_path / "out" / "regeneration.json").read_text())
    assert f"{100 * written['rows'][0]['accuracy']:.1f}" in shown.stdout
    assert all(name in CliRunner().invoke(hdsim, ["study", "--help"]).stdout for name in STUDIES)
    printed = json.loads(CliRunner().invoke(hdsim, [*command, "--json"]).stdout)
    assert printed["studies"]["regeneration"] == written["rows"]
