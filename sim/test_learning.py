import learning_bench
import pytest
from core_designs import LEARNING

from hdsim.cosim.driver import simulated_core


@pytest.mark.parametrize("name", LEARNING)
def test_scenarios(simulator, name):
    with simulated_core(*LEARNING[name], simulator, stall=0.2, optimisation="-O0") as core:
        bench = learning_bench.Bench(core)
        for scenario in learning_bench.SCENARIOS:
            scenario(bench)
