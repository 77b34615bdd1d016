import os
from contextlib import ExitStack
from functools import cache

import pytest
from core_designs import LEARNING
from training_bench import Bench

from hdsim.cosim.driver import simulated_core
from hdsim.cosim.simulation import Simulation
from hdsim.rtl.emit.verilog import to_verilog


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


@pytest.fixture(scope="session")
def learning_core():
    """Starts each learning core once, for all the benches that train."""
    with ExitStack() as stack:

        @cache
        def learning_core(design, simulator):
            return stack.enter_context(simulated_core(*LEARNING[design], simulator, optimisation="-O0"))

        yield learning_core


@pytest.fixture(params=LEARNING)
def design(request):
    return request.param


@pytest.fixture
def bench(learning_core, simulator, design):
    """A `training_bench.Bench` on each learning core, under each simulator."""
    return Bench(learning_core(design, simulator))
