import hashlib
import json
import tarfile

import pytest

from hdsim.core.errors import ToolError
from hdsim.cosim import simulators

install = simulators._install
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
    async def pretend(package, prefix):
        installed.append(fake(prefix / "bin", "verilator", "Verilator 5.052"))

    installed = []
    for program in ("verilator", "g++", "perl"):
        fake(path, program, "Verilator 5.006 2023-01-22")
    monkeypatch.setattr(simulators, "_install", pretend)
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


@pytest.fixture
def mirror(path, tmp_path, monkeypatch):
    """A channel in a folder. As the real one does, its Verilator fails if told of another's root."""
    source, channel = tmp_path / "package", tmp_path / "mirror/conda-forge/noarch"
    program = fake(source / "bin", "verilator")
    program.write_text('#!/bin/sh\n[ -z "$VERILATOR_ROOT" ] && echo Verilator 5.099\n')
    record = {"name": "verilator", "version": "5.099", "build": "0", "build_number": 0, "subdir": "noarch"}
    (source / "info").mkdir()
    (source / "info/index.json").write_text(json.dumps(record))
    (source / "info/files").write_text("bin/verilator\n")
    channel.mkdir(parents=True)
    with tarfile.open(package := channel / "verilator-5.099-0.tar.bz2", "w:bz2") as archive:
        archive.add(source, ".")
    record["sha256"] = hashlib.sha256(package.read_bytes()).hexdigest()
    (channel / "repodata.json").write_text(json.dumps({"packages": {package.name: record}}))
    for host in ("g++", "perl"):
        fake(path, host)
    monkeypatch.setattr(simulators, "_install", install)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", (tmp_path / "mirror").as_uri())


def test_a_mirror_is_used_and_another_verilators_root_is_not(mirror, monkeypatch):
    monkeypatch.setenv("VERILATOR_ROOT", "/opt/verilator-4")
    tool = find("verilator")
    assert (tool.version, simulators.run_tool([tool.path])) == ("5.099", "Verilator 5.099\n")


def test_a_truncated_simulator_is_installed_again(mirror):
    whole = (program := find("verilator").path).read_bytes()
    program.write_bytes(whole[:-1])
    assert find("verilator").path.read_bytes() == whole
