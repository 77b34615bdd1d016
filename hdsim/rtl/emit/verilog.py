"""Verilog-2005 for any component, in a form that people can review and simulators compile quickly."""

import os
import re

from amaranth.back import verilog
from amaranth.lib import wiring

from hdsim.rtl.emit.rams import RamModules
from hdsim.rtl.emit.tidy import tidied

#: What `verilator -Wall` says of Yosys's way of writing Verilog, and why each is harmless.
#: Verilator stops at a name that it does not know, so these are all ones that 5.006 knows.
WAIVERS = {
    "WIDTH": "operands are extended, and compared with 0, by the rules of Verilog",
    "UNUSEDSIGNAL": "each result is as wide as it could be, and the bits that are needed are taken",
    "CASEINCOMPLETE": "a default is assigned before the case",
    "CMPCONST": "some sizes make a range check always pass",
    "UNSIGNED": "some sizes make a range check always fail",
    "DECLFILENAME": "all modules share one file",
}
_YOSYS = "AMARANTH_USE_YOSYS"
_MODULE = re.compile(r"^module .*?^endmodule\n", re.MULTILINE | re.DOTALL)


def _convert(component: wiring.Component, name: str, rams: RamModules) -> str:
    """Amaranth would prefer any Yosys on PATH, but hdsim edits the text as the packaged one words it."""
    before = os.environ.get(_YOSYS)
    os.environ[_YOSYS] = "builtin"
    try:
        return verilog.convert(component, name=name, platform=rams, emit_src=False, strip_internal_attrs=True)
    finally:
        if before is None:
            del os.environ[_YOSYS]
        else:
            os.environ[_YOSYS] = before


def to_verilog(component: wiring.Component, name: str = "top") -> str:
    """The module `name`. Port `a.b` is called `a__b`; `clk` and `rst` (synchronous, high) are added."""
    rams = RamModules()
    modules = [rams.named_in(tidied(module)) for module in _MODULE.findall(_convert(component, name, rams))]
    text = "\n".join([*modules, *rams.modules])
    waivers = "".join(f"/* verilator lint_off {name} */ // {reason}\n" for name, reason in WAIVERS.items())
    return f"/* verilator lint_save */\n{waivers}{text}/* verilator lint_restore */\n"
