"""The HLS bundle under g++ and the real ap_int headers, against the golden model."""

import itertools
import re
import shutil
from importlib.metadata import distribution

import numpy as np
import pytest

from hdsim.engine.predictor import Predictor
from hdsim.export import export_model
from hdsim.export.vectors import invented_windows
from hdsim.methods.registry import HDC_METHODS
from hdsim.model.design import ROUNDINGS
from hdsim.model.encoders import ENCODERS

STRICT = "-Wall -Wextra -Werror -Wno-unknown-pragmas"
NARROW = {"input_bits": 5, "element_bits": 2, "element_range": 1, "element_rounding": "floor"}


@pytest.fixture(scope="session")
def include():
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed")
    return distribution("hls4ml").locate_file("hls4ml/templates/vivado/ap_types")


@pytest.fixture
def check(include, make, tmp_path):
    """Exports a model if given one, then builds and runs the bench."""

    def check(model=None, flags="", **options):
        if model is not None:
            export_model(model, tmp_path, "hls", **options)
        return make(tmp_path, f"HLS_INCLUDE={include}", f"CXXFLAGS={STRICT} {flags}")

    return check


def passed(windows=16):
    return 0, f"PASS: {windows} windows match the golden model\n"


@pytest.mark.parametrize(
    ("method", "params", "lanes"),
    [
        ("accord", {}, None),
        ("domino", {"bits": 1, "datapath": {"input_bits": 16}}, 5),
        ("baseline", {"bits": 3, "datapath": NARROW}, 4),
        ("domino", {"datapath": {"element_bits": 4, "element_rounding": "even", "score_bits": 10}}, 3),
        ("smore", {"datapath": {"element_bits": 1, "score_bits": 9}}, 4),
    ],
)
def test_trained_models_match(check, trained, method, params, lanes):
    assert check(trained(method, **params), lanes=lanes) == passed()


def test_smore_matches_around_its_threshold_and_on_ties(check, trained, tmp_path):
    model = trained("smore", bits=16, datapath={"protect": "secded"})
    stored = model.model_
    stored.tables["class"]["code"][:, 2::3] = stored.tables["class"]["code"][:, 1::3]
    threshold = Predictor(stored).infer(invented_windows(stored, 1)).outputs["similarity"].max()
    stored.tables["threshold"]["threshold"][:] = threshold
    assert check(model) == passed()
    words = (tmp_path / "vectors/results.hex").read_text().split()
    ood, labels = np.divmod([int(word, 16) for word in words[6::7]], 256)
    assert set(ood) == set(labels) == {0, 1} and threshold in [int(word, 16) for word in words[3:6]]
    assert "secded protection is left out" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("encoder", list(ENCODERS))
def test_any_bits_in_the_tables_match(check, trained, scrambled, encoder):
    assert check(scrambled(trained("smore", encoder=encoder, dim=64, bits=5)), lanes=2) == passed()


@pytest.mark.parametrize(("orientation", "stride", "lanes"), [("roughly-fixed", 1, 4), ("any", 3, 2)])
def test_the_front_end_and_a_stride_match(check, trained, orientation, stride, lanes):
    settings = {"orientation": orientation, "triples": [[9, 0, 4], [1, 2, 3, 8, 7, 6]], "rounds": 0}
    model = trained("accord", (10, 23), dim=64, encoder_options={"stride": stride}, **settings)
    assert check(model, lanes=lanes) == passed()


def test_the_bench_fails_on_anything_wrong(check, trained, flip, tmp_path):
    assert check(trained()) == passed()
    for name, index, complaint in (("results", -2, "window 15, word 2"), ("samples", 0, "scaled wrongly")):
        flip(tmp_path / f"vectors/{name}.hex", index)
        status, output = check()
        assert status and complaint in output and "FAIL: 1 of 16" in output
        flip(tmp_path / f"vectors/{name}.hex", index)

    tables = tmp_path / "tables.h"
    tables.write_text(re.sub(r"(class_code.*\n\s*{)", r"\1 1 ^ ", tables.read_text()))
    status, output = check()
    assert status and "word 0" in output

    similarity = tmp_path / "similarity.h"
    similarity.write_text(similarity.read_text().replace("beat.last = last", "beat.last = !last"))
    status, output = check()
    assert status and "TLAST" in output

    (tmp_path / "vectors/results.hex").write_text("")
    status, output = check()
    assert status and "ends early" in output


def test_the_vitis_script_names_files_that_exist(trained, tmp_path):
    export_model(trained(), tmp_path, "hls")
    named = re.findall(r"^add_files (?:-tb )?(\S+)", (tmp_path / "run_hls.tcl").read_text(), re.MULTILINE)
    assert len(named) == 3 and all((tmp_path / name).exists() for name in named)


@pytest.mark.parametrize(
    ("installed", "setting", "expected"),
    [
        (["vitis-run"], [], "vitis-run --mode hls --tcl run_hls.tcl"),
        (["vitis-run", "vitis_hls"], [], "vitis-run --mode hls --tcl run_hls.tcl"),
        (["vitis_hls"], [], "vitis_hls -f run_hls.tcl"),
        (["vitis-run", "vitis_hls"], ["VITIS_HLS=vitis_hls"], "vitis_hls -f run_hls.tcl"),
        ([], [], "Vitis is not on the PATH: source its settings64.sh"),
    ],
)
def test_make_calls_the_vitis_that_is_there(
    make, trained, tmp_path, monkeypatch, installed, setting, expected
):
    export_model(trained(), tmp_path, "hls")
    (tools := tmp_path / "tools").mkdir()
    (tools / "make").symlink_to(shutil.which("make"))
    for name in installed:
        (tools / name).write_text(f'#!/bin/sh\necho {name} "$@"\n')
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tools))
    status, output = make(tmp_path, "vitis", *setting)
    assert output.splitlines()[0] == expected and (status == 0) == bool(installed)


@pytest.mark.verify
@pytest.mark.parametrize(("seed", "pair"), list(enumerate(itertools.product(HDC_METHODS, ENCODERS))))
def test_every_method_and_encoder_at_random_widths(check, trained, scrambled, seed, pair):
    rng = np.random.default_rng(seed)
    datapath = {
        "input_bits": int(rng.integers(8, 17)),
        "element_bits": int(rng.integers(1, 9)),
        "element_rounding": ROUNDINGS[seed // 2 % len(ROUNDINGS)],
        "score_bits": [None, 2, 9, 16, 32][seed % 5],
    }
    shape = int(rng.integers(1, 40)), int(rng.choice([1, 2, 7, 32, 125]))
    model = trained(pair[0], shape, encoder=pair[1], bits=int(rng.integers(1, 17)), datapath=datapath)
    for variant in (model, scrambled(model)):
        lanes = int(rng.integers(1, 20))
        assert check(variant, "-fsanitize=address,bounds", lanes=lanes, windows=40) == passed(40)


@pytest.mark.verify
@pytest.mark.parametrize("method", ["baseline", "smore"])
def test_the_largest_sums_do_not_overflow(check, trained, method):
    """Every element is clamped low, or every one high, and every code is at one end of its range."""
    for end in (-1, 1):
        model = trained(method, dim=256, bits=16)
        tables = model.model_.tables
        tables["calibration"]["centre"][:], tables["calibration"]["shift"][:] = -31 * end, 0
        for name in {"class", "descriptor"} & tables.keys():
            tables[name]["code"][:] = 2**15 - 1
            tables[name]["code"][:, 1::2] = -(2**15)
        assert check(model) == passed()


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("accord", {"rounds": 1, "triples": [[0, 1, 2]]}),
        ("smore", {"bits": 16, "datapath": {"input_bits": 16}}),
        ("domino", {"bits": 1, "datapath": {"element_bits": 1, "score_bits": 4, "input_bits": 5}}),
    ],
)
def test_the_decision_stage_matches(check, trained, tmp_path, method, params):
    model = trained(method, **params)
    policy, levels = model.stage_.tables["policy"], model.stage_.tables["levels"]
    policy["price"][:], levels["bias"][0] = 3 * policy["cap"], policy["cap"][0]
    assert check(model, decide=True, windows=60) == passed(60)
    frames = [
        [int(word, 16) for word in line.split()]
        for line in (tmp_path / "vectors/results.hex").read_text().splitlines()
    ]
    assert {frame[-6] for frame in frames} >= {0, 2} and len({tuple(frame[-5:-1]) for frame in frames}) > 8
