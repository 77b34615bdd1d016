"""A design running under cocotb in a simulator's process, which runs coroutines on request."""

import logging
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from cocotb_tools.runner import get_runner

from hdsim.core.errors import ToolError
from hdsim.cosim.builds import build_icarus, build_verilator
from hdsim.cosim.simulators import find_simulator
from hdsim.rtl.emit.ports import top_module, top_ports

PERIOD_NS = 10
#: Settings for the user's own benches, which could skip this one, hide an X, or overwrite their results.
_USERS = re.compile(r"(COCOTB|GPI|SIM_CMD)_.*|WAVES|GUI|PYTEST_CURRENT_TEST")
_environment_lock = threading.Lock()


@contextmanager
def _runner(simulator: str, **values: str) -> Iterator[Any]:
    """cocotb's runner. The environment that it reads has `values`, and none of the user's settings."""
    values["PATH"] = os.pathsep.join([str(find_simulator(simulator).path.parent), *os.get_exec_path()])
    with _environment_lock:
        hidden = {name: os.environ.pop(name) for name in list(os.environ) if _USERS.fullmatch(name)}
        hidden |= {name: os.environ[name] for name in values if name in os.environ}
        os.environ.update(values)
        try:
            runner = get_runner(simulator)
            runner.log.setLevel(logging.WARNING)
            yield runner
        except ValueError as error:
            if "libpython" not in str(error):
                raise
            raise ToolError(f"cocotb cannot start ({error}); or use the native simulator") from None
        finally:
            for name in values:
                del os.environ[name]
            os.environ.update(hidden)


class Simulation:
    """`verilog` under "icarus" or "verilator", with its clock running and its reset over.

    Simulated time passes only within `run`. `waveform` names a VCD file to write.
    """

    def __init__(
        self, verilog: str, simulator: str, *, waveform: Path | None = None, optimisation: str = "-O0"
    ) -> None:
        path = str(waveform and waveform.absolute())
        if simulator == "icarus":
            with _runner(simulator) as runner:
                program, options = build_icarus(verilog, runner), ["-n"]
        else:
            program = build_verilator(verilog, trace=waveform is not None, optimisation=optimisation)
            options = ["--trace", "--trace-file", path] if waveform else []
        self._simulator = simulator
        self._folder = tempfile.TemporaryDirectory(prefix="hdsim-")
        self._log = Path(self._folder.name) / "log"
        self._pipe, far_end = multiprocessing.Pipe()

        def start(commands: list[list[str]], cwd: Path) -> None:
            """The runner would wait for the simulator to end, but this one is to be talked to."""
            imports = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    commands[0],
                    cwd=cwd,
                    env=runner.env | {"PYTHONPATH": imports},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[far_end.fileno()],
                )

        configured = _runner(
            simulator,
            SIM_CMD_SUFFIX="-vcd" if waveform and simulator == "icarus" else "",
            COCOTB_LOG_LEVEL="WARNING",
            COCOTB_REWRITE_ASSERTION_FILES="test_*.py",
            HDSIM_INPUTS=" ".join(port.name for port in top_ports(verilog) if port.direction == "input"),
            HDSIM_PIPE=str(far_end.fileno()),
        )
        with far_end, configured as runner:
            runner._execute = start
            runner.test(
                "hdsim.cosim.server",
                top_module(verilog),
                hdl_toplevel_lang="verilog",
                build_dir=program.parent,
                test_dir=self._folder.name,
                test_args=options,
                plusargs=[f"+dumpfile_path={path}"] if waveform else [],
            )
        self._running = False

    def run[T](self, bench: Callable[..., Coroutine[Any, Any, T]], *args: Any, cycles: int = 1_000_000) -> T:
        """Return `await bench(dut, *args)`, or raise what it raises. It is given `cycles` to finish.

        The bench, which must be a module's own function, its arguments and its result are pickled.
        """
        self._running = True
        try:
            self._pipe.send((bench, args, cycles))
            result, error = self._pipe.recv()
        except EOFError, ConnectionError:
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
