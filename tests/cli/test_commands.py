import json
import subprocess
import sys

import numpy as np
import pytest

import hdsim
from hdsim.cli import COMMANDS, main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, make_windows):
    monkeypatch.chdir(tmp_path)
    X, y, domains = make_windows()
    np.savez("d.npz", X=X, y=np.array(["<b>sit", "=1+1", "[red]hop"])[y], domains=domains)
    np.savez("loud.npz", X=1000 * X)

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return (json.loads(out) if "--json" in line and not status else out), err

    return run


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from hdsim.cli import hdsim; hdsim.main(['--help'], standalone_mode=False);"
        "assert not {'numpy', 'numba', 'sklearn', 'amaranth', 'matplotlib', 'torch'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert all(command in shown for command in COMMANDS)


def test_reading_imports_only_what_it_uses():
    script = (
        "import sys; from hdsim.cli import hdsim;"
        "hdsim.main('info watch --json'.split(), standalone_mode=False);"
        "assert not {'numba', 'sklearn', 'scipy', 'pandas', 'matplotlib', 'rich', 'tqdm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_info(run):
    facts, _ = run("info watch --json")
    assert [facts[key] for key in ("windows", "channels", "samples", "classes")] == [3605, 6, 128, 7]
    assert facts["domains"] == {"1": 851, "2": 460, "3": 744, "4": 777, "5": 773}
    assert facts["versions"]["hdsim"] == hdsim.__version__


def test_train_then_predict_equals_the_fold_of_evaluate(run, tmp_path):
    run("train d.npz -o m.hdsim --method smore --dim 16 --bits 2 --seed 3 --holdout 2")
    facts, _ = run("info m.hdsim --json")
    assert (facts["trained_on"], facts["stored_bits"]["class"]) == ([1, 3], 16 * 2 * 3 * 2)
    labelled, notes = run("predict m.hdsim d.npz --holdout 2 -o p.csv --json")
    result, _ = run("evaluate d.npz --method smore --dim 16 --bits 2 --seed 3 --json")
    assert len(labelled["predictions"]) == len(labelled["ood"]) == 60
    assert labelled["accuracy"] == result["folds"][1]["accuracy"]
    assert result["accuracy"] == pytest.approx(np.mean([fold["accuracy"] for fold in result["folds"]]))
    assert "'=1+1" in (tmp_path / "p.csv").read_text()
    assert "saturate" not in notes
    assert "same units" in run("predict m.hdsim loud.npz", status=2)[1]


def test_held_out_windows_do_not_reach_the_model(run, tmp_path):
    arrays = dict(np.load("d.npz"))
    arrays["X"][arrays["domains"] == 2] *= -50
    arrays["y"][arrays["domains"] == 2] = "other"
    np.savez("changed.npz", **arrays)
    for method in ("accord", "baseline", "domino", "smore"):
        for name in ("d", "changed"):
            run(f"train {name}.npz -o {name}.hdsim --method {method} --dim 16 --holdout 2")
        assert (tmp_path / "d.hdsim").read_bytes() == (tmp_path / "changed.hdsim").read_bytes()


def test_labels_stay_text_in_reports(run, tmp_path):
    out, _ = run("evaluate d.npz --method baseline --dim 32 --bits float -o r.html")
    page = (tmp_path / "r.html").read_text()
    assert "[red]hop" in out and "macro F1" in out
    assert "&lt;b&gt;sit" in page and "<b>sit" not in page


def test_options_replace_the_settings_file(run, tmp_path):
    (tmp_path / "c.toml").write_text(
        '\ufeffmethod = "DOMINO"\r\nDim = 8\r\nseed = 5\r\n[datapath]\r\ninput_bits = 9'
    )
    settings = run("evaluate d.npz --config c.toml --dim 12 --holdout 1 --json")[0]["configuration"]
    assert (settings["method"], settings["dim"], settings["random_state"]) == ("domino", 12, 5)
    assert settings["datapath"]["input_bits"] == 9


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info missing.csv", "missing.csv"),
        ("info broken.hdsim", "damaged"),
        ("info broken.hdsim --window 5", "leave it out for a model"),
        ("evaluate d.npz -o broken.hdsim", "broken.hdsim"),
        ("study leakage . -o out", "among the recordings"),
        ("explore . -o out", "among the recordings"),
        ("predict missing.hdsim d.npz", "missing.hdsim"),
        ("evaluate d.npz --bits 0", "from 1 to 16"),
        ("evaluate d.npz --bits wide", "from 1 to 16"),
        ("evaluate d.npz --dim 99999999", "dim must be"),
        ("evaluate d.npz --dim many", "--dim"),
        ("evaluate d.npz --holdout 9", "no domain '9'"),
        ("evaluate d.npz --config typo.toml", "did you mean 'dim'"),
        ("evaluate d.npz --config broken.hdsim", "line 1"),
        ("evaluate loud.npz", "no labels"),
        ("train d.npz -o d.npz", "also an input"),
        ("train d.npz -o m.hdsim --encoder fft", "encoder must be one of"),
        ("train d.npz -o d.npz/m --dim 8", "d.npz"),
    ],
)
def test_bad_input_gets_one_line(run, tmp_path, line, cause):
    (tmp_path / "broken.hdsim").write_text("not a model")
    (tmp_path / "typo.toml").write_text("dimm = 8")
    out, err = run(line, status=2)
    assert cause in err and err.count("\n") == 1 and not out
    assert (tmp_path / "broken.hdsim").read_text() == "not a model"


def test_the_demo_runs_to_the_end(run, require, tmp_path):
    require("verilator")
    result, _ = run("demo -o out --json")
    assert result["golden"]["accuracy"] > 0.85
    assert abs(result["golden"]["accuracy"] - result["reference"]["accuracy"]) < 0.02
    assert (result["cosimulation"]["windows"], result["cosimulation"]["mismatches"]) == (773, 0)
    assert len(result["campaign"]["rows"]) == 2 * 4 * 5
    assert "Width against fault rate" in (tmp_path / "out/report.html").read_text()
    assert hdsim.load_model("out/watch.hdsim").domains_.tolist() == [1, 2, 3, 4]


NOT_LOADED = OSError("Could not find/load shared object file")
NOT_LOADED.__context__ = OSError("libllvmlite.so: failed to map segment from shared object")


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory"), NOT_LOADED]
)
def test_running_out_of_memory_is_one_line(run, monkeypatch, error):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(hdsim.Dataset, "describe", fail)
    _, err = run("info watch", 1)
    assert err.startswith("hdsim: out of memory") and err.count("\n") == 1
