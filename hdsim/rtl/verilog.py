"""Verilog-2005 for any component, in a form that every simulator starts and compiles quickly."""

import re

from amaranth.back import verilog
from amaranth.lib import wiring

_TRIGGER = re.compile(r"\\\$auto\$verilog_backend\S+ ")
_CLEARED = re.compile(r"  initial begin\n(?:    (\S+ ?)\[(\d+)\] = \d+'[hd]0+;\n)+  end\n")
_CLEARING = r"""  initial begin : clear_{number}
    integer row;
    for (row = 0; row <= {last}; row = row + 1) {memory}[row] = 0;
  end
"""


def to_verilog(component: wiring.Component, name: str = "top") -> str:
    """The module `name`. Port `a.b` is called `a__b`; `clk` and `rst` (synchronous, high) are added."""
    text = verilog.convert(component, name=name, emit_src=False, strip_internal_attrs=True)
    text = text[text.index("module ") :]  # Yosys's banner differs between its builds.
    # Yosys wakes `always @*` at time zero with an initialiser, which SystemVerilog runs too early.
    text = _TRIGGER.sub("time_zero", text).replace(
        "reg time_zero = 0;", "reg time_zero;\n  initial time_zero = 0;"
    )
    return _CLEARED.sub(
        lambda rows: _CLEARING.format(number=rows.start(), memory=rows[1], last=rows[2]), text
    )
