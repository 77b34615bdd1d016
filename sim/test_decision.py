import re

import decision_bench
import pytest
from core_designs import DECIDING

from hdsim.cosim.driver import simulated_core
from hdsim.rtl.top import core_verilog


@pytest.mark.parametrize("name", DECIDING)
def test_scenarios(simulator, name):
    with simulated_core(*DECIDING[name], simulator, optimisation="-O0") as core:
        decision_bench.run_all(core)


@pytest.mark.verify
@pytest.mark.parametrize(("simulator", "value"), [("icarus", "'bx"), ("native", "-1")])
def test_no_decision_depends_on_the_state_at_power_up(require, simulator, value):
    design = DECIDING["deciding-parity"]
    verilog = re.sub(r"(?m)(^  reg .*|\[i\]) = (?:\d+'[hd]\w+|0);", rf"\1 = {value};", core_verilog(*design))
    verilog = verilog.replace("reg resetting = -1;", "reg resetting = 0;")
    with simulated_core(*design, require(simulator), optimisation="-O0", verilog=verilog) as core:
        decision_bench.run_all(core)
