"""The generated Verilog is fit for people to review, and its RAMs can be swapped."""

import ast
import re
from collections import Counter

import core_bench
import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from core_designs import INFERENCE, LEARNING
from mutants import SOURCE

from hdsim.cosim.driver import simulated_core
from hdsim.rtl.emit.ports import top_ports
from hdsim.rtl.emit.verilog import to_verilog
from hdsim.rtl.top import core_verilog

DESIGNS = INFERENCE | LEARNING
READ_PORTS = ["clk", "read_enable", "read_address", "read_data"]
WRITE_PORTS = ["write_enable", "write_address", "write_data"]


def modules(design):
    """The text of each module, by name."""
    found = re.finditer(r"(?ms)^module \\?([^\s(]+).*?^endmodule", core_verilog(*DESIGNS[design]))
    return {module[1]: module[0] for module in found}


@pytest.mark.parametrize("design", DESIGNS)
def test_every_register_has_a_name_of_its_own(design):
    """Amaranth adds `$` and a number where a name is taken, as by the `first` of two units."""
    counted = 0
    for name, text in modules(design).items():
        registers = set(re.findall(r"(?m)^ +(?:if \(\S+\) )?\\?([^\s\[]+)\S* +(?:\[\S+\] )?<= ", text))
        stems = Counter(register.partition("$")[0] for register in registers)
        assert not [stem for stem in stems if not re.match("[a-z]", stem) or stem == "port"], name
        assert not [stem for stem, uses in stems.items() if uses > 3], name
        counted += len(registers)
    assert counted >= core_verilog(*DESIGNS[design]).count("always @(posedge")


@pytest.mark.parametrize("design", DESIGNS)
def test_no_range_is_negative(design):
    assert not re.findall(r"\[ *-\d+ *:.*", core_verilog(*DESIGNS[design]))


@pytest.mark.parametrize("design", DESIGNS)
def test_each_ram_is_a_module_with_plain_ports(design):
    texts = modules(design)
    rams = {name: text for name, text in texts.items() if re.search(r"(?m)^ +reg .*\[\d+:\d+\];", text)}
    assert {f"hdsim_core_datapath_{name}_store_ram" for name in DESIGNS[design][0].memories} < set(rams)
    for name, text in rams.items():
        ports = re.findall(r"(?m)^  (?:input|output) .* (\w+),?$", text)
        assert sorted(ports) in (sorted(READ_PORTS), sorted(READ_PORTS + WRITE_PORTS)), name
        assert re.findall(r"(?m)^  reg (?:\S+ )?(\S+)", text) == ["rows"], name
        assert "".join(texts.values()).count(f"  {name} ") == 1, name


# Unlike the generated one, it keeps its bits inverted, starts as X, and reads X from a row being written.
MACRO = """
module hdsim_core_datapath_class_store_ram (
  input clk, input write_enable, input [3:0] write_address, input [3:0] write_data,
  input read_enable, input [3:0] read_address, output [3:0] read_data
);
  reg [3:0] cells [0:15];
  reg [3:0] sensed;
  always @(posedge clk) if (write_enable) cells[write_address] <= ~write_data;
  always @(posedge clk)
    if (read_enable) sensed <= write_enable && write_address == read_address ? 4'bx : cells[read_address];
  assign read_data = ~sensed;
endmodule
"""


def classify_with(macro):
    design = INFERENCE["ngram-1bit-parity"]
    verilog = f"`define OWN_hdsim_core_datapath_class_store_ram\n{core_verilog(*design)}{macro}"
    with simulated_core(*design, "icarus", verilog=verilog) as core:
        _, model, X = core_bench.loaded(core)
        core_bench.assert_matches(core, model, X[:2])


def test_a_ram_can_be_swapped_for_a_macro(require):
    require("icarus")
    classify_with(MACRO)
    # Two flips pass the parity check, so only the comparison with golden can see that this macro is in use.
    with pytest.raises(AssertionError):
        classify_with(MACRO.replace("= ~sensed", "= ~sensed ^ 4'b0011"))


class TwoReaders(wiring.Component):
    def __init__(self):
        super().__init__({"row": wiring.In(2), "nothing": wiring.In(0), "total": wiring.Out(5)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.squares = squares = Memory(shape=4, depth=4, init=[0, 1, 4, 9])
        one = squares.read_port()
        other = squares.read_port()
        m.d.comb += [one.addr.eq(self.row), other.addr.eq(~self.row), self.total.eq(one.data + other.data)]
        return m


def test_a_ram_of_another_kind_stays_in_its_module_and_an_empty_port_goes():
    verilog = to_verilog(TwoReaders())
    assert verilog.count("endmodule") == 1 and "squares[3] = 4'h9;" in verilog
    assert {port.name for port in top_ports(verilog)} == {"clk", "rst", "row", "total"}
    assert "nothing" not in verilog


def unnamed_signals(source):
    """The lines on which Amaranth must guess a name from bytecode that differs between versions of Python."""
    tree = ast.parse(source)
    plain = {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        and len(node.targets) == 1
        and isinstance(node.targets[0], ast.Name | ast.Attribute)
    }
    return [
        node.lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and re.fullmatch(r"Signal(\.like)?|.*\.(read|write)_port", ast.unparse(node.func))
        and node not in plain
        and "name" not in [keyword.arg for keyword in node.keywords]
    ]


def test_every_signal_is_named_alike_by_every_python():
    """Write `a = Signal()` on a line of its own, or give `name=`."""
    assert unnamed_signals("a, b = Signal(), Signal()\nc = [Signal.like(a)]\nd = Signal()") == [1, 1, 2]
    found = {
        str(path.relative_to(SOURCE)): unnamed_signals(path.read_text()) for path in SOURCE.rglob("*.py")
    }
    assert {file: lines for file, lines in found.items() if lines} == {}
