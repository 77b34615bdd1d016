"""Compiling Verilog for each simulator. Every product is cached under a hash of what went into it.

cocotb's runner builds for Icarus. For Verilator it would compile the library again for each design, and make
every signal public, which slows the simulation; so that is built here, and named as the runner expects.
"""

import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cocotb
import cocotb_tools.config
from cocotb_tools.runner import Runner

from hdsim.core.cache import cached
from hdsim.core.errors import ToolError
from hdsim.cosim.simulators import find_simulator, run_tool
from hdsim.rtl.emit.ports import top_module

_CXX = ("g++", "-std=gnu++17", "-fPIC", "-w", "-faligned-new", "-fcf-protection=none")
_HEADERS = '#include "verilated.h"\n#include "verilated_vpi.h"\n#include "verilated_syms.h"\n'


def build_icarus(verilog: str, runner: Runner) -> Path:
    """A program for `vvp`, which can write a waveform to `+dumpfile_path=PATH`."""

    def make(folder: Path) -> None:
        source, log = folder / "top.v", folder / "log"
        source.write_text(verilog)
        try:
            runner.build(
                sources=[source],
                hdl_toplevel=top_module(verilog),
                build_dir=folder,
                timescale=("1ns", "1ns"),
                waves=True,
                log_file=log,
            )
        except RuntimeError:
            raise ToolError(f"iverilog failed:\n{log.read_text()[-4000:]}") from None

    return cached("sim.vvp", (find_simulator("icarus"), cocotb.__version__, verilog), make)


@cache
def _compiler() -> tuple[tuple[str, ...], Path, object]:
    """The command that compiles against Verilator's headers, their folder, and the versions involved."""
    verilator = find_simulator("verilator")
    include = Path(run_tool([verilator.path, "--getenv", "VERILATOR_ROOT"]).strip()) / "include"
    command = (*_CXX, f"-I{include}", f"-I{include / 'vltstd'}")
    return command, include, (verilator, command, run_tool(["g++", "--version"]))


def _runtime(name: str) -> Path:
    """One object of Verilator's library, shared by all builds."""
    compile_, include, versions = _compiler()
    command = [*compile_, "-O1", "-c", str(include / f"{name}.cpp")]
    return cached(f"{name}.o", versions, lambda folder: run_tool(command, folder))


def _headers(optimisation: str) -> Path:
    """Verilator's headers, precompiled: parsing them takes longer than compiling a small design."""
    compile_, _, versions = _compiler()

    def make(folder: Path) -> None:
        (folder / "runtime.h").write_text(_HEADERS)
        run_tool([*compile_, optimisation, "-x", "c++-header", "runtime.h"], folder)

    return cached("runtime.h", (versions, optimisation, _HEADERS), make)


def _verilate(
    verilog: str,
    main: Path,
    *,
    options: Sequence[str],
    link: Sequence[str],
    optimisation: str,
    trace: bool,
    coverage: bool = False,
) -> Path:
    """Compile the design and `main` as one unit, without Verilator's makefile and its rebuilt library."""
    compile_, _, versions = _compiler()
    top, source, vpi = top_module(verilog), main.read_text(), "--vpi" in options
    options = [*options, *["--trace"] * trace, *["--coverage-line", "--coverage-toggle"] * coverage]
    library = ["verilated", "verilated_threads", *["verilated_vpi", "verilated_dpi"] * vpi]
    library += ["verilated_vcd_c"] * trace + ["verilated_cov"] * coverage

    def make(folder: Path) -> None:
        (folder / "top.v").write_text(verilog)
        public = f'public_flat_rw -module "{top}" -var "*"\n' * vpi
        (folder / "top.vlt").write_text(f"`verilator_config\n{public}")
        verilator: list[str | Path] = [
            find_simulator("verilator").path,
            "--cc",
            "--prefix",
            "Vtop",
            "--top-module",
            top,
        ]
        quiet = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--timescale", "1ns/1ns", "--output-split", "0"]
        run_tool([*verilator, *quiet, *options, "-Mdir", "model", "top.vlt", "top.v"], folder)
        parts = "".join(f'#include "{part.name}"\n' for part in sorted(folder.glob("model/*.cpp")))
        (folder / "top.cpp").write_text(parts + source)
        defines = [f"-DVM_TRACE={trace:d}", f"-DVM_COVERAGE={coverage:d}"]
        inputs: list[str | Path] = [
            "-include",
            _headers(optimisation),
            "-Imodel",
            "top.cpp",
            *map(_runtime, library),
        ]
        run_tool([*compile_, optimisation, *defines, *inputs, *link, "-pthread", "-o", top], folder)
        shutil.rmtree(folder / "model")

    return cached(top, (versions, verilog, source, options, link, optimisation), make)


def build_verilator(verilog: str, *, trace: bool, optimisation: str) -> Path:
    """A program that runs cocotb."""
    libraries = cocotb_tools.config.libs_dir
    return _verilate(
        verilog,
        cocotb_tools.config.share_dir / "lib" / "verilator" / "verilator.cpp",
        options=["--vpi"],
        link=[f"-Wl,-rpath,{libraries}", f"-L{libraries}", "-lcocotbvpi_verilator"],
        optimisation=optimisation,
        trace=trace,
    )


def build_native(verilog: str, *, trace: bool, coverage: bool, optimisation: str) -> Path:
    """The core and `native.cpp` as a shared library."""
    return _verilate(
        verilog,
        Path(__file__).with_name("native.cpp"),
        options=["-O3", "--x-assign", "fast", "--x-initial", "fast"],
        link=["-shared", "-Wl,-Bsymbolic"],
        optimisation=optimisation,
        trace=trace,
        coverage=coverage,
    )
