import json
import os
import tempfile
from pathlib import Path

import pytest

from hdsim.cli import main
from hdsim.core import cache
from hdsim.core.cache import CACHES, Entry, cache_dir, cache_root, cached
from hdsim.core.errors import InputError, ToolError
from hdsim.core.jobs import Runner


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    for name in ("HDSIM_CACHE", "NUMBA_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path))


def make(folder):
    (folder / "parts").mkdir()
    for name in ("x", "parts/y"):
        (folder / name).write_text("whole")


def fail(folder):
    (folder / "x").write_text("half")
    raise ToolError("broken")


def test_only_a_finished_build_is_kept():
    with pytest.raises(ToolError):
        cached("x", 1, fail)
    assert cached("x", 1, make).read_text() == cached("x", 1, fail).read_text() == "whole"


@pytest.mark.parametrize("name", ["x", "parts/y", cache.SEAL])
@pytest.mark.parametrize("damage", ["", "who", "whale", None])
def test_damage_to_any_file_is_mended(name, damage):
    path = cached("x", 1, make).parent / name
    whole = path.read_text()
    path.unlink() if damage is None else path.write_text(damage)
    cached("x", 1, make)
    assert path.read_text() == whole


def test_the_command_shows_and_clears_only_what_is_hdsims(tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["cache", *arguments])
        return stop.value.code, capsys.readouterr().out

    def entries(*arguments):
        return {each["name"]: each["entries"] for each in json.loads(run(*arguments, "--json")[1])["caches"]}

    theirs = {tmp_path / name / part for name in CACHES for part in ("a.csv", f"{'0' * 24}/a", "verilator/a")}
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    for name in CACHES.keys() - {"jobs"}:
        Entry(name, 1).made(make)
    Runner().map(bytes, [(2,)], "")

    assert entries() == dict.fromkeys(CACHES, 1)
    assert str(tmp_path / "builds") in run()[1]
    assert run("--clear", "data", "..")[0] == 2
    assert entries("--clear", "jobs") == {"jobs": 1}
    assert entries("--clear") == dict.fromkeys(CACHES, 1) | {"jobs": 0}
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == theirs


def test_a_read_only_install_with_no_home_gets_a_private_cache(tmp_path, monkeypatch):
    for name in ("HDSIM_CACHE", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, "")
    (locked := tmp_path / "locked").touch()  # Not even root can make a folder in a file.
    monkeypatch.setenv("HOME", str(locked / "nobody"))
    monkeypatch.setattr(cache, "__file__", str(locked / "core/cache.py"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    private = Path(tmp_path, f"hdsim-cache-{os.getuid()}")
    assert cache_dir("kernels") == cache_dir("kernels") == private / "hdsim/kernels"
    assert os.environ["XDG_CACHE_HOME"] == str(private)
    monkeypatch.setenv("XDG_CACHE_HOME", "")
    private.chmod(0o777)
    with pytest.raises(InputError, match="other users"):
        cache_root()
