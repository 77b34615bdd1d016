"""`hdsim export`: its options, its refusals and its test vectors."""

import json
import subprocess
import sys

import numpy as np
import pytest

from hdsim import Domino, load_data, load_model, make_model
from hdsim.cli import main
from hdsim.core.errors import InputError
from hdsim.export import export_model
from hdsim.export.formats import FORMATS
from hdsim.export.vectors import invented_windows


@pytest.fixture
def run(trained, make_windows, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    trained().save("model.hdsim")
    trained(bits=None).save("float.hdsim")
    for name, samples in (("data", 11), ("longer", 12)):
        X, y, domains = make_windows(36, 3, samples)
        np.savez(name, X=X, y=y, domains=domains)

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(["export", *command.split()])
        return stop.value.code, *capsys.readouterr()

    return run


def test_json_lists_what_was_written(run, tmp_path):
    status, out, err = run("model.hdsim -o out --format hls --lanes 3 --json")
    result = json.loads(out)
    assert (status, result["windows"], result["hardware"]["lanes"]) == (0, 16, 3)
    assert all((tmp_path / "out" / name).is_file() for name in result["files"])
    assert "no HLS compiler has been run" in err


def test_real_windows_become_the_vectors(run, tmp_path):
    status, out, _ = run("model.hdsim data.npz -o out --format hls --holdout 2 --windows 100")
    assert status == 0 and "12 test windows" in out
    data = load_data("data.npz")
    X = data.X[data.domains == 2]
    assert bytes.fromhex((tmp_path / "out/vectors/values.hex").read_text()) == X.astype(">f4").tobytes()
    results = np.frombuffer(bytes.fromhex((tmp_path / "out/vectors/results.hex").read_text()), ">i8")
    assert np.array_equal(results.reshape(12, 4)[:, :3], load_model("model.hdsim").scores(X))


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("float.hdsim -o out", "a float model"),
        ("float.hdsim -o out --format hls", "a float model"),
        ("absent.hdsim -o out", "absent.hdsim"),
        ("model.hdsim -o out --lanes 0", "lanes must be"),
        ("model.hdsim -o out --format hls --windows 0", "windows must be"),
        ("model.hdsim -o out --format vhdl", "vhdl"),
        ("model.hdsim -o out --format hls --learning", "only infers"),
        ("model.hdsim -o out --holdout 1", "must come from a data set"),
        ("model.hdsim -o out --window 4", "--window says how to read DATA"),
        ("model.hdsim -o out --windows 4097", "from 1 to 4096"),
        ("model.hdsim longer.npz -o out --format hls", "11"),
        ("model.hdsim -o model.hdsim --format hls", "must be a folder"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, tmp_path, command, complaint):
    before = sorted(tmp_path.iterdir())
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1) and complaint in err
    assert sorted(tmp_path.iterdir()) == before


def test_a_cnn_is_refused(tmp_path):
    pytest.importorskip("torch")
    with pytest.raises(InputError, match="the CNN 'rsc'"):
        export_model(make_model("rsc"), tmp_path)


def test_invented_windows_reach_the_classes_and_the_extremes():
    data = load_data("watch")
    model = Domino(dim=64, random_state=0).fit(data.X[::4], data.y[::4], data.domains[::4])
    trace = model.trace(invented_windows(model.model_, 16))
    assert len(set(trace["class"])) == len(model.classes_)
    assert (trace["input"][5] == -2048).all() and (trace["input"][9] == 2047).all()
    assert np.mean(np.abs(trace["element"][0].astype(int)) < 127) > 0.95
    assert len(np.unique(trace["score"], axis=0)) == 16


PLUGIN = """
import hdsim

def files(model, hardware, windows):
    return {"size.txt": f"{model.config.classes} classes, {windows} windows", "raw/zero.bin": bytes(1)}

hdsim.register_format("sizes", files, notes=lambda config: ["sizes only"])
"""


def test_a_format_from_a_script(run, tmp_path, monkeypatch):
    monkeypatch.setattr(FORMATS, "_added", {})
    exec(PLUGIN, {})
    result = export_model(load_model("model.hdsim"), "out", "sizes", windows=2)
    assert {"size.txt", "raw/zero.bin", "hdsim_model.h", "vectors/results.hex"} <= set(result.files)
    assert ((tmp_path / "out/size.txt").read_text(), result.notes) == ("3 classes, 2 windows", ["sizes only"])
    assert "verilog, hls, sizes" in run("model.hdsim -o out --format vhdl")[2]


def test_a_format_from_a_package(run, tmp_path):
    (tmp_path / "sizes.py").write_text(PLUGIN)
    (info := tmp_path / "sizes-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: sizes\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hdsim.plugins]\nsizes = sizes\n")
    line = "-m hdsim export model.hdsim -o out --format Sizes --windows 2"
    subprocess.run([sys.executable, *line.split()], check=True)
    assert (tmp_path / "out/size.txt").read_text() == "3 classes, 2 windows"
