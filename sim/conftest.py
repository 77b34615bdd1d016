import os

import pytest

from hdsim.cosim.simulation import Simulation
from hdsim.rtl.verilog import to_verilog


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
