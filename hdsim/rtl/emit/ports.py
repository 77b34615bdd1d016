"""The name and ports of the top module, which is the first, in Verilog that Yosys wrote."""

import re
from typing import NamedTuple

_PORT = re.compile(r"^  (input|output) (?:\[(-?\d+):0\] )?\\?(\w+) ?;", re.MULTILINE)


class Port(NamedTuple):
    direction: str
    name: str
    width: int


def top_module(verilog: str) -> str:
    return re.findall(r"^module (\w+)", verilog, re.MULTILINE)[0]


def top_ports(verilog: str) -> list[Port]:
    declarations = _PORT.findall(verilog.partition("endmodule")[0])
    return [Port(direction, name, int(top or 0) + 1) for direction, top, name in declarations]
