import json

import numpy as np
import pytest

from hdsim import BaselineHD, InputError, Smore, evaluate, load_data
from hdsim.cli import main
from hdsim.core.jobs import Runner
from hdsim.methods.evaluation import train
from hdsim.studies.explore import explore
from hdsim.studies.explore_report import answer, write_exploration
from hdsim.studies.stage_widths import observe_stages
from hdsim.workflows.settings import configured_model

GRID = {"dims": (8, 64), "bits": (1, 4), "lanes": (2, 8), "trials": 4, "runner": Runner(resume=False)}


@pytest.fixture(scope="module")
def path(make_windows, tmp_path_factory):
    X, y, domains = make_windows(noise=1.0)
    np.savez(path := tmp_path_factory.mktemp("explore") / "data.npz", X=X, y=y, domains=domains)
    return str(path)


@pytest.fixture(scope="module")
def data(path):
    return load_data(path)


@pytest.fixture(scope="module")
def result(data):
    return explore(data, [BaselineHD(), Smore()], **GRID)


def test_the_answer_is_the_smallest_design_that_meets_the_target(result):
    fit = [point for point in result.points if point.assured_accuracy >= result.min_accuracy]
    assert 0 < len(fit) < len(result.points) == 2 * 2 * 2 * 2 + 2
    assert result.best == min(fit, key=lambda point: (point.memory_bits, point.luts))


def test_the_answer_claims_only_what_its_intervals_cover(data, result):
    said = answer(explore(data, [BaselineHD()], rate=0, **GRID))
    assert "assure" not in said and "fault maps only" in said and "seed 0" in said and "registers" in said

    smallest = result.points[0]
    doubtful = explore(data, [BaselineHD()], min_accuracy=smallest.faulty_accuracy, **GRID)
    assert doubtful.unresolved and "Not resolved" in answer(doubtful)
    assert "Not resolved" not in answer(explore(data, [BaselineHD()], min_accuracy=0, **GRID))


def test_the_front_holds_exactly_the_designs_that_none_beats(result):
    def costs(p):
        return -p.accuracy, -p.faulty_accuracy, p.memory_bits, p.cycles

    for point in result.points:
        rivals = [costs(other) for other in result.points if costs(other) != costs(point)]
        beaten = any(all(a <= b for a, b in zip(rival, costs(point), strict=True)) for rival in rivals)
        assert point.pareto != beaten
    assert {point.pareto for point in result.points} == {True, False}


def test_a_latency_limit_buys_lanes(data):
    free = explore(data, [BaselineHD()], min_accuracy=0, **GRID).best
    quick = explore(data, [BaselineHD()], min_accuracy=0, max_cycles=free.cycles - 1, **GRID).best
    assert (free.lanes, quick.lanes) == (2, 8)


@pytest.mark.parametrize("method", ["accord", "smore"])
def test_the_written_settings_train_the_design_that_was_measured(data, method, tmp_path):
    result = explore(data, [configured_model(method=method)], protect="parity", **GRID)
    write_exploration(result, tmp_path)
    model = configured_model(tmp_path / "design.toml")
    assert evaluate(model, data).accuracy == pytest.approx(result.best.accuracy)
    assert sum(image.size for image in train(model, data).model_.images().values()) == result.best.memory_bits


def test_suggested_widths_follow_the_observed_ranges(data):
    model = train(BaselineHD(dim=64), data)
    stages = {stage.stage: stage for stage in observe_stages(model, data.X)}
    scores = model.scores(data.X)
    assert (stages["score"].low, stages["score"].high) == (scores.min(), scores.max())
    assert 2 < 2 ** (stages["score"].suggested_bits - 1) / np.abs(scores).max() <= 4
    still = data.X.mean(axis=2, keepdims=True) + 0.01 * data.X
    assert observe_stages(model, still)[0].suggested_bits > stages["input"].suggested_bits


def test_a_target_out_of_reach_fails_the_command_and_writes_no_design(path, tmp_path, capsys):
    options = (
        "--method baseline --dim 8 --bits 1 --trials 3 --rate 0.3 --min-accuracy 0.99 --no-resume --json"
    )
    (tmp_path / "design.toml").write_text("# Train with --config, and build with --lanes 2.\ndim = 1")
    with pytest.raises(SystemExit) as stop:
        main(["explore", path, *options.split(), "-o", str(tmp_path)])
    assert (stop.value.code, json.loads(capsys.readouterr().out)["best"]) == (1, None)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["explore.csv", "explore.html", "explore.json"]


@pytest.mark.parametrize("bad", [{"min_accuracy": 90}, {"lanes": 0}, {"dims": (8, 10**6)}, {"rate": 2}])
def test_bad_settings_are_refused(data, bad):
    with pytest.raises(InputError, match="must be"):
        explore(data, [BaselineHD()], **GRID | bad)
