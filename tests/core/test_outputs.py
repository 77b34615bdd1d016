"""An output replaces only an earlier output of its kind."""

import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

from hdsim import BaselineHD, InputError
from hdsim.cli import main
from hdsim.core import kinds
from hdsim.core.files import check_output, write_text
from hdsim.faults import Campaign
from hdsim.report.plots import plot, save_figure

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored"
LOG = "time,x,label\n" + "".join(f"{row},{row % 7},{row // 200}\n" for row in range(400))
SWEEP = "--method baseline --dim 16 --bits 1 --trials 2 --holdout 1 --no-resume"
#: Each command, and the files that it writes.
WRITERS = {
    "train d.npz --method baseline --dim 16 -o out/m.bin": ["m.bin"],
    "predict m.hdsim d.npz -o out/p.txt": ["p.txt"],
    "evaluate d.npz --method baseline --dim 16 -o out": ["report.html"],
    f"faults d.npz {SWEEP} --rates 0.1 --memory class -o out": ["faults.json", "faults.csv", "faults.html"],
    f"explore d.npz {SWEEP} --lanes 2 --min-accuracy 0 -o out": [
        "explore.json",
        "explore.csv",
        "explore.html",
        "design.toml",
    ],
    "study regeneration d.npz --seeds 1 --no-resume -o out": [
        "regeneration.csv",
        "regeneration.json",
        "regeneration.svg",
    ],
}
OTHERS = {
    "study all d.npz --only hdc -o out": ["precision.svg"],
    "demo -o out": ["watch.hdsim", "report.html"],
    "cosim m.hdsim d.npz --waveform out/w.vcd": ["w.vcd"],
}


@pytest.fixture
def model(make_windows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, domains = make_windows(windows=54)
    np.savez("d.npz", X=X, y=y, domains=domains)
    model = BaselineHD(dim=16).fit(X, y)
    model.save("m.hdsim")
    return model


@pytest.fixture
def run(model, capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, capsys.readouterr().err

    return run


@pytest.mark.parametrize("line", WRITERS)
def test_a_command_replaces_its_own_files(run, monkeypatch, line):
    # The study's numbers are not at stake here.
    monkeypatch.setattr("hdsim.studies.papers.run.make_model", lambda *_, **__: BaselineHD(dim=16, epochs=1))
    assert run(line)[0] == 0
    first = {path.name: path.stat().st_ino for path in Path("out").iterdir()}
    assert sorted(first) == sorted(WRITERS[line])
    assert run(line)[0] == 0
    assert all(Path("out", name).stat().st_ino != inode for name, inode in first.items())


@pytest.mark.parametrize(
    ("line", "name"), [(line, name) for line, names in (WRITERS | OTHERS).items() for name in names]
)
def test_another_file_is_refused_before_the_work(run, monkeypatch, line, name):
    for work in ("fit", "fit_with", "_checked"):
        monkeypatch.setattr(BaselineHD.__base__, work, lambda *_, **__: pytest.fail("work began"))
    Path("out").mkdir()
    Path("out", name).write_text(LOG)
    status, errors = run(line)
    assert status == 2 and errors.startswith(f"hdsim: out/{name} would be replaced")
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {name: LOG}


def test_settings_and_models_are_not_written_over(run):
    Path("t.toml").write_text("dim = 16\n")
    shutil.copy("m.hdsim", "m2.hdsim")
    assert run("train d.npz --config t.toml -o t.toml")[0] == 2
    assert run("train d.npz -o d.npz")[0] == 2
    assert run("predict m.hdsim d.npz -o m2.hdsim")[0] == 2
    assert Path("t.toml").read_text() == "dim = 16\n"
    assert Path("m2.hdsim").read_bytes() == Path("m.hdsim").read_bytes()


@pytest.mark.parametrize("output", ["logs/p1/x.csv", "logs/p1/new.csv", "disk/new.csv", "logs/new/x.txt"])
def test_nothing_is_written_among_linked_recordings(run, output):
    for folder in ("logs", "disk"):
        Path(folder).mkdir()
    Path("disk/x.csv").write_text(LOG)
    Path("logs/p1").symlink_to("../disk")
    Path("disk/loop").symlink_to("../logs")
    status, errors = run(f"predict m.hdsim logs -o {output}")
    assert status == 2 and "among the recordings" in errors
    assert Path("disk/x.csv").read_text() == LOG


@pytest.fixture(params=["model", "campaign", "a.svg", "a.png"])
def save(request, model):
    """A call that writes, and a name that suits it."""
    if request.param == "model":
        return model.save, Path("a.hdsim")
    if request.param == "campaign":
        return Campaign.load(STORED / "0.2.0/campaign.json").save, Path("a.json")
    with plot(size=(1, 1)) as (figure, _):
        return lambda path: save_figure(path, figure), Path(request.param)


def test_python_calls_judge_by_content_through_links(save):
    write, path = save
    path.symlink_to(real := Path("real"))
    real.write_text(LOG)
    with pytest.raises(InputError, match="would be replaced"):
        write(path)
    assert real.read_text() == LOG

    real.write_text("")
    real.chmod(0o600)
    write(path)
    write(path)
    assert path.is_symlink() and real.stat().st_size and stat.S_IMODE(real.stat().st_mode) == 0o600

    real.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write(path)


def test_places_that_cannot_hold_a_file_are_refused(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "locked").mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "locked")  # Root may write anywhere.
    for name, cause in {
        "pipe": "ordinary file",
        "loop": "ordinary file",
        "pipe/a/b": "must be a folder",
        "locked/a/b": "read-only",
    }.items():
        with pytest.raises(InputError, match=cause):
            write_text(tmp_path / name, "text", kinds.DESIGN)


def test_a_pipe_without_a_name_is_refused():
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w"), pytest.raises(InputError, match="ordinary file"):
        check_output(f"/dev/fd/{writing}", kinds.PREDICTIONS)


def test_what_earlier_releases_wrote_is_of_one_kind_each():
    written = {
        kinds.MODEL: STORED.rglob("*.hdsim"),
        kinds.CAMPAIGN: STORED.rglob("campaign.json"),
        kinds.PLOT: [*ROOT.glob("docs/papers/*.svg"), ROOT / "docs/images/faults.png"],
        kinds.STUDY_TABLE: ROOT.glob("docs/papers/*.csv"),
        kinds.SOURCE: ROOT.glob("rtl/hdsim_core.*"),
    }
    known = [kind for kind in vars(kinds).values() if isinstance(kind, kinds.Kind)]
    for kind, paths in written.items():
        assert {other for path in paths for other in known if other.fits(path)} == {kind}
    assert all(kinds.MODEL.fits(path) for path in STORED.rglob("*.hdsim"))


def test_the_users_own_plots_and_waveforms_are_not_hdsims(tmp_path):
    from matplotlib.figure import Figure

    (figure := Figure()).subplots().plot([1, 2])
    figure.savefig(tmp_path / "mine.svg")
    (tmp_path / "mine.vcd").write_text(
        "$timescale 1ns $end\n$scope module bench $end\n$scope module hdsim_core $end\n"
    )
    for name, kind in (("mine.svg", kinds.PLOT), ("mine.vcd", kinds.WAVEFORM)):
        with pytest.raises(InputError, match="would be replaced"):
            check_output(tmp_path / name, kind)
