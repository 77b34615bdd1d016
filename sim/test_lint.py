import pytest
from core_designs import DECIDING, INFERENCE, LEARNING

from hdsim.core.errors import ToolError
from hdsim.cosim.simulators import find_simulator, run_tool
from hdsim.rtl.top import core_verilog


@pytest.fixture
def lint(require, tmp_path):
    def lint(verilog):
        (tmp_path / "core.v").write_text(verilog)
        # Registers have a value at power-up as well as after reset. Older Verilators lack this warning.
        verilator = find_simulator(require("verilator")).path
        run_tool([verilator, "--lint-only", "-Wall", "-Wno-PROCASSINIT", "core.v"], tmp_path)

    return lint


@pytest.mark.parametrize("name", INFERENCE | LEARNING | DECIDING)
def test_lint_is_clean(lint, name):
    lint(core_verilog(*(INFERENCE | LEARNING | DECIDING)[name]))


def test_the_waivers_let_a_fault_through_to_lint(lint):
    verilog = core_verilog(*INFERENCE["one-beat"])
    with pytest.raises(ToolError, match="LATCH"):
        lint(verilog.replace("endmodule", "reg held; always @* if (rst) held = s_axis_tlast;\nendmodule", 1))
