import pytest

from hdsim.core.errors import ToolError
from hdsim.cosim import simulators

find = simulators.find_simulator.__wrapped__


def fake(folder, program, banner=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / program).write_text(f"#!/bin/sh\necho '{banner}'\n")
    (folder / program).chmod(0o755)
    return folder / program


@pytest.fixture
def path(tmp_path, monkeypatch):
    """An empty PATH and cache, and no way to download."""

    async def offline(package, prefix):
        raise OSError("no route")

    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HDSIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(simulators, "_install", offline)
    return tmp_path / "bin"


def test_a_suitable_simulator_on_the_path_is_used(path):
    program = fake(path, "iverilog", "Icarus Verilog version 12.0 (stable)")
    assert find("icarus") == (program, "12.0")


def test_an_old_one_is_replaced_once(path, monkeypatch):
    async def install(package, prefix):
        installed.append(fake(prefix / "bin", "verilator", "Verilator 5.052"))

    installed = []
    for program in ("verilator", "g++", "perl"):
        fake(path, program, "Verilator 5.006 2023-01-22")
    monkeypatch.setattr(simulators, "_install", install)
    assert [find("native").path] == [find("verilator").path] == installed


def test_one_that_cannot_be_had_says_how_to_get_it(path):
    with pytest.raises(ToolError, match=r"iverilog 11.0 or later .*no route.*conda install"):
        find("icarus")
    with pytest.raises(ToolError, match=r"needs g\+\+"):
        find("verilator")


def test_a_cache_that_no_simulator_can_run_from_is_refused(path, monkeypatch):
    monkeypatch.setenv("HDSIM_CACHE", str(path / "a cache"))
    with pytest.raises(ToolError, match="without spaces"):
        find("icarus")
