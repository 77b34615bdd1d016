import learning_bench
import pytest
from core_designs import LEARNING

from hdsim.cosim.driver import simulated_core


@pytest.mark.parametrize("name", LEARNING)
def test_scenarios(simulator, name):
    with simulated_core(*LEARNING[name], simulator, optimisation="-O0") as core:
        learning_bench.run_all(core)
