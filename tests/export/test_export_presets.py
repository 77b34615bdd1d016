"""The Verilog and the C header that are checked in for the default preset."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hdsim.rtl.emit.verilog import to_verilog
from hdsim.rtl.lib.arithmetic import SquareRoot

RTL = Path(__file__).parents[2] / "rtl"
FILES = ("hdsim_core.v", "hdsim_core.h")


def write_presets(folder, pattern):
    """Runs the command behind `make rtl` in another folder, and with another hash seed each time."""
    (folder / "presets").mkdir()
    presets = [Path(shutil.copy(preset, folder / "presets")) for preset in RTL.glob(f"presets/{pattern}")]
    command = [sys.executable, "-m", "hdsim.export.presets", "."]
    environment = {"PYTHONHASHSEED": "random", "HDSIM_CACHE": str(folder / "cache")}
    subprocess.run(command, cwd=folder, check=True, env=os.environ | environment)
    return presets


def test_the_checked_in_files_are_current(tmp_path):
    write_presets(tmp_path, "default.toml")
    stale = [name for name in FILES if (tmp_path / name).read_text() != (RTL / name).read_text()]
    assert not stale, "run `make rtl` and commit the result"


@pytest.mark.parametrize("name", FILES)
def test_they_name_no_source_file(name):
    assert ".py" not in (RTL / name).read_text()


@pytest.mark.verify
def test_the_other_presets_are_written_apart(tmp_path):
    others = {preset.stem for preset in write_presets(tmp_path, "*.toml")} - {"default"}
    assert others and {path.parent.name for path in tmp_path.glob("build/*/hdsim_core.v")} == others


def test_a_yosys_on_the_path_is_not_used(tmp_path, monkeypatch):
    (tmp_path / "yosys").write_text("#!/bin/sh\necho 'Yosys 0.60'\n")
    (tmp_path / "yosys").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("AMARANTH_USE_YOSYS", raising=False)
    assert "module root(" in to_verilog(SquareRoot(4), "root")
    assert "AMARANTH_USE_YOSYS" not in os.environ
