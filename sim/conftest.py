import os

import pytest

from hdsim.core.errors import ToolError
from hdsim.cosim.simulation import Simulation
from hdsim.cosim.simulators import find_simulator
from hdsim.rtl.verilog import to_verilog


@pytest.fixture(scope="session")
def require():
    """Skips the test if a simulator cannot be had, or fails it under HDSIM_REQUIRE_SIMULATORS=1."""

    def require(simulator):
        try:
            find_simulator(simulator)
        except ToolError as error:
            (pytest.fail if os.environ.get("HDSIM_REQUIRE_SIMULATORS") == "1" else pytest.skip)(str(error))
        return simulator

    return require


@pytest.fixture(params=["icarus", "verilator"])
def simulator(request, require):
    return require(request.param)


@pytest.fixture
def simulate(simulator, tmp_path):
    """`simulate(component, bench, *args)` returns `await bench(dut, *args)`, run under each simulator.

    The clock runs and reset is over. With HDSIM_WAVES=1 a waveform is left in the test's folder.
    """

    def simulate(component, bench, *args, cycles=1_000_000):
        waveform = tmp_path / "waves.vcd" if os.environ.get("HDSIM_WAVES") == "1" else None
        with Simulation(to_verilog(component), simulator, waveform=waveform) as simulation:
            return simulation.run(bench, *args, cycles=cycles)

    return simulate
