import json
import re
from dataclasses import replace

import numpy as np
import pytest

from hdsim import Accord, BaselineHD, Domino, InputError, Smore, load_data
from hdsim.cli import main
from hdsim.core.kinds import WAVEFORM
from hdsim.cosim import cosimulate, run_images
from hdsim.cosim.comparison import Tally
from hdsim.cosim.driver import Driver
from hdsim.cosim.engine import RtlEngine
from hdsim.engine.predictor import Predictor
from hdsim.rtl.top import core_verilog, cycles

ESTIMATORS = {
    "baseline": BaselineHD(dim=12, epochs=2),
    "domino": Domino(dim=12, effective_dim=18),
    "smore": Smore(dim=12, epochs=2),
    "accord": Accord(dim=12, rounds=2),
    "binary accord": Accord(
        dim=12, rounds=2, quantizer="rounded", datapath={"element_bits": 1, "update_rounding": "even"}
    ),
}


@pytest.fixture(scope="module")
def path(make_windows, tmp_path_factory):
    X, y, domains = make_windows(54, channels=2, samples=8, domains=2, noise=2.0)
    path = tmp_path_factory.mktemp("cosim") / "data.npz"
    np.savez(path, X=X, y=y, domains=domains)
    return path


@pytest.fixture(scope="module")
def data(path):
    return load_data(str(path))


@pytest.fixture(scope="module")
def model(data):
    return BaselineHD(dim=12, epochs=2).fit(data.X, data.y)


@pytest.fixture
def command(path, tmp_path, capsys):
    def command(model, *options):
        model.save(tmp_path / "m.hdsim")
        with pytest.raises(SystemExit) as stop:
            main(["cosim", str(tmp_path / "m.hdsim"), str(path), "--json", *map(str, options)])
        printed = capsys.readouterr()
        return stop.value.code, json.loads(printed.out or "{}"), printed.err

    return command


@pytest.mark.parametrize("simulator", ["icarus", "verilator", "native"])
def test_inference_matches(require, model, data, simulator):
    result = cosimulate(model, data, simulator=require(simulator), windows=6, holdout=2)
    assert (result.windows, result.mismatches, result.waveform) == (6, 0, None)
    assert result.compared >= 6 * (2 * 12 + 3 + 1)
    assert result.cycles_per_window == cycles(model.model_.config, result.hardware)


def test_the_users_cocotb_settings_are_left_alone(require, model, data, monkeypatch, tmp_path):
    monkeypatch.setenv("COCOTB_TEST_FILTER", "my_own_test")
    monkeypatch.setenv("COCOTB_RESULTS_FILE", str(tmp_path / "results.xml"))
    result = cosimulate(model, data, simulator=require("icarus"), windows=1)
    assert (result.windows, result.mismatches) == (1, 0)
    assert not (tmp_path / "results.xml").exists()


@pytest.mark.parametrize("method", ESTIMATORS)
def test_training_on_chip_ends_with_the_golden_memories(require, command, data, method):
    model = ESTIMATORS[method].fit(data.X, data.y, data.domains)
    status, result, _ = command(model, "--simulator", require("native"), "--train", "--windows", 54)
    assert (status, result["windows"], result["mismatches"]) == (0, 54, 0)
    assert result["updates"] > 0
    assert result["regenerations"] == (0 if method in ("baseline", "smore") else 6)


@pytest.mark.parametrize("simulator", ["icarus", "native"])
def test_a_mismatch_is_located_and_leaves_a_waveform(
    require, command, model, monkeypatch, tmp_path, simulator
):
    def load_wrongly(core, images, load=Driver.load):
        images["calibration"][7, 0] ^= 1
        load(core, images)

    monkeypatch.setattr(Driver, "load", load_wrongly)
    waveform = tmp_path / "a wave.vcd"
    status, result, errors = command(
        model, "--simulator", require(simulator), "--windows", 3, "--waveform", waveform
    )
    assert status == 1 and result["mismatches"] > 0
    assert "first mismatch: element, window 0, dimension 7: golden has" in errors
    assert "m_axis_tdata" in waveform.read_text() and "\n#1000\n" in waveform.read_text()
    assert WAVEFORM.fits(waveform)


def test_a_mismatch_in_training_names_the_operation(require, model, data, monkeypatch):
    monkeypatch.setattr(RtlEngine, "normalise", lambda engine, dims: None)
    result = cosimulate(model, data, simulator=require("native"), train=True)
    assert result.mismatches > 0
    assert result.first_mismatch.stage == "accumulators after normalise (operation 5)"


@pytest.mark.parametrize("simulator", ["icarus", "native"])
def test_a_core_that_hangs_gives_one_line(require, command, model, monkeypatch, simulator):
    def mute(*design):
        return re.sub(r"assign m_axis_tvalid = .*", "assign m_axis_tvalid = 0;", core_verilog(*design))

    monkeypatch.setattr("hdsim.cosim.driver.core_verilog", mute)
    status, _, errors = command(model, "--simulator", require(simulator), "--windows", 1)
    assert status == 1 and re.fullmatch(r"hdsim: the core hung: .* cycles\n", errors)


@pytest.mark.parametrize(("golden", "rtl"), [((4, 1), (4,)), ((2, 3), (3, 2)), ((1,), ()), ((0, 2), (0, 3))])
def test_arrays_of_different_shapes_do_not_match(golden, rtl):
    tally = Tally()
    tally.compare("score", np.zeros(golden), np.zeros(rtl), ("window", "class"))
    assert tally.mismatches and tally.first.stage.startswith("score (its ")


def test_channels_are_taken_by_name(require, model, data, monkeypatch):
    monkeypatch.setattr(model, "schema_", data.schema | {"channels": ["x", "y"]})
    wider = replace(data, X=data.X[:, [1, 1, 0]], schema=data.schema | {"channels": ["y", "spare", "x"]})
    result = cosimulate(model, wider, simulator=require("native"), windows=2)
    assert (result.windows, result.mismatches) == (2, 0)


def test_each_set_of_images_starts_from_the_model(require, model, data):
    flipped = {"class": 1 - model.model_.images()["class"]}
    faulty, clean = run_images(model.model_, data.X[:5], [flipped, {}], simulator=require("native"))
    assert np.array_equal(
        faulty.scores, Predictor(model.model_.with_images(flipped)).infer(data.X[:5]).scores
    )
    assert np.array_equal(clean.scores, model.scores(data.X[:5]))


def test_bad_input_is_refused(model, data):
    for arguments, options, message in (
        ((model.with_bits(None), data), {}, "float model"),
        ((model, data.X[:, :1]), {}, "2 channels"),
        ((model, data.X), {"train": True}, "labelled"),
        ((model, data), {"windows": 0}, "windows"),
        ((model, data), {"lanes": 0}, "lanes"),
        ((model, data), {"simulator": "vcs"}, "simulator"),
        ((model, data), {"holdout": 9}, "no domain"),
    ):
        with pytest.raises(InputError, match=message):
            cosimulate(*arguments, **options)


@pytest.mark.verify
def test_all_of_dominos_rounds_on_watch(require):
    watch = load_data("watch")
    model = Domino().fit(watch.X, watch.y, watch.domains)
    result = cosimulate(
        model, watch, simulator=require("native"), windows=500, lanes=24, samples_per_beat=4, train=True
    )
    assert (result.windows, result.mismatches, result.regenerations) == (500, 0, 28 * 128)
    assert result.updates > 0


@pytest.mark.verify
@pytest.mark.parametrize(
    ("model", "simulator", "windows"),
    [(Accord(), "native", 2280), (Domino(dim=256), "verilator", 19), (Domino(dim=256), "icarus", 2)],
    ids=["all-natively", "verilator", "icarus"],
)
def test_held_out_windows_of_dsads(require, real_data, model, simulator, windows):
    dsads = load_data(f"dsads:{real_data}/dsads")
    seen = dsads.subset(np.flatnonzero(dsads.domains != 1))
    model.fit(seen.X, seen.y, seen.domains)
    result = cosimulate(model, dsads, simulator=require(simulator), windows=windows, holdout=1)
    assert (result.windows, result.mismatches) == (windows, 0)
