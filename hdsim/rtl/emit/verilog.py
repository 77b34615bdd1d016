"""Verilog-2005 for any component, in a form that every simulator starts and compiles quickly."""

import os
import re

from amaranth.back import verilog
from amaranth.lib import wiring

#: What `verilator -Wall` says of Yosys's way of writing Verilog, and why each is harmless.
#: Verilator stops at a name that it does not know, so these are all ones that 5.006 knows.
WAIVERS = {
    "WIDTH": "operands are extended, and compared with 0, by the rules of Verilog",
    "UNUSEDSIGNAL": "each result is as wide as it could be, and the bits that are needed are taken",
    "LITENDIAN": "the index of a single thing has no bits, which is written [-1:0]",
    "CASEINCOMPLETE": "a default is assigned before the case",
    "CMPCONST": "some sizes make a range check always pass",
    "UNSIGNED": "some sizes make a range check always fail",
    "DECLFILENAME": "all modules share one file",
}
_YOSYS = "AMARANTH_USE_YOSYS"
_TRIGGER = re.compile(r"\\\$auto\$verilog_backend\S+ ")
_CLEARED = re.compile(r"  initial begin\n(?:    (\S+ ?)\[(\d+)\] = \d+'[hd]0+;\n)+  end\n")
# An FPGA's RAM starts at 0 anyway, and Yosys takes many minutes to unroll the loop for a large one.
_CLEARING = r"""`ifndef SYNTHESIS
  initial begin : clear_{number}
    integer i;
    for (i = 0; i <= {last}; i = i + 1) {memory}[i] = 0;
  end
`endif
"""


def _convert(component: wiring.Component, name: str) -> str:
    """Amaranth would prefer any Yosys on PATH, but hdsim edits the text as the packaged one words it."""
    before = os.environ.get(_YOSYS)
    os.environ[_YOSYS] = "builtin"
    try:
        return verilog.convert(component, name=name, emit_src=False, strip_internal_attrs=True)
    finally:
        if before is None:
            del os.environ[_YOSYS]
        else:
            os.environ[_YOSYS] = before


def to_verilog(component: wiring.Component, name: str = "top") -> str:
    """The module `name`. Port `a.b` is called `a__b`; `clk` and `rst` (synchronous, high) are added."""
    text = _convert(component, name)
    text = text[text.index("module ") :]  # without Yosys's banner
    # Yosys wakes `always @*` at time zero with an initialiser, which SystemVerilog runs too early.
    text = _TRIGGER.sub("time_zero", text).replace(
        "reg time_zero = 0;", "reg time_zero;\n  initial time_zero = 0;"
    )
    text = _CLEARED.sub(
        lambda rows: _CLEARING.format(number=rows.start(), memory=rows[1], last=rows[2]), text
    )
    waivers = "".join(f"/* verilator lint_off {name} */ // {reason}\n" for name, reason in WAIVERS.items())
    return f"/* verilator lint_save */\n{waivers}{text}/* verilator lint_restore */\n"
