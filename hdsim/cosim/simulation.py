"""A design running under cocotb in a simulator's process, which runs coroutines on request."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import cocotb_tools.config
from find_libpython import find_libpython

from hdsim.core.errors import ToolError
from hdsim.cosim.builds import build_icarus, build_verilator
from hdsim.cosim.simulators import find_simulator
from hdsim.rtl.emit.ports import top_module, top_ports

PERIOD_NS = 10
T = TypeVar("T")


def _command(verilog: str, simulator: str, waveform: Path | None, optimisation: str) -> list[str | Path]:
    if simulator == "icarus":
        vvp = find_simulator("icarus").path.with_name("vvp")
        cocotb = cocotb_tools.config.lib_entry("vpi", "icarus")
        return [
            vvp,
            "-n",
            "-m",
            cocotb,
            build_icarus(verilog),
            f"+waveform={waveform}" if waveform else "-none",
        ]
    program = build_verilator(verilog, trace=waveform is not None, optimisation=optimisation)
    return [program, "--trace", "--trace-file", waveform] if waveform else [program]


class Simulation:
    """`verilog` under "icarus" or "verilator", with its clock running and its reset over.

    Simulated time passes only within `run`. `waveform` names a VCD file to write.
    """

    def __init__(
        self, verilog: str, simulator: str, *, waveform: Path | None = None, optimisation: str = "-O0"
    ) -> None:
        command = _command(verilog, simulator, waveform and waveform.absolute(), optimisation)
        libpython = find_libpython()
        if libpython is None:
            raise ToolError("cocotb needs Python's shared library; install it, or use the native simulator")
        self._simulator = simulator
        self._folder = tempfile.TemporaryDirectory(prefix="hdsim-")
        self._log = Path(self._folder.name) / "log"
        self._pipe, far_end = multiprocessing.Pipe()
        # Settings for the user's own benches could skip this one, hide an X, or overwrite their results.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("COCOTB_")}
        environment = inherited | {
            "COCOTB_LOG_LEVEL": "WARNING",
            "COCOTB_REWRITE_ASSERTION_FILES": "test_*.py",
            "COCOTB_TEST_MODULES": "hdsim.cosim.server",
            "COCOTB_TOPLEVEL": top_module(verilog),
            "COCOTB_TRUST_INERTIAL_WRITES": str(int(simulator == "verilator")),
            "GPI_USERS": f"{libpython};{cocotb_tools.config.pygpi_entry_point()}",
            "HDSIM_INPUTS": " ".join(port.name for port in top_ports(verilog) if port.direction == "input"),
            "HDSIM_PIPE": str(far_end.fileno()),
            "PYGPI_PYTHON_BIN": sys.executable,
            "PYTHONPATH": os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path),
        }
        with far_end, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                cwd=self._folder.name,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[far_end.fileno()],
            )
        self._running = False

    def run(self, bench: Callable[..., Coroutine[Any, Any, T]], *args: Any, cycles: int = 1_000_000) -> T:
        """Return `await bench(dut, *args)`, or raise what it raises. It is given `cycles` to finish.

        The bench, which must be a module's own function, its arguments and its result are pickled.
        """
        self._running = True
        try:
            self._pipe.send((bench, args, cycles))
            result, error = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.wait()
            raise ToolError(f"{self._simulator} stopped:\n{self._log.read_text()[-4000:]}") from None
        self._running = False
        if error is not None:
            raise error
        return result

    def close(self) -> None:
        """End the simulator, which completes the waveform."""
        if self._running:
            self._process.kill()
        with suppress(ConnectionError):
            self._pipe.send(None)
        self._process.wait()
        self._pipe.close()
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
