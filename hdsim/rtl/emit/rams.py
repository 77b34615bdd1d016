"""Each RAM as a Verilog module of its own, with plain ports, which a user can replace by a macro."""

import re
from typing import Any

from amaranth import ClockSignal, Const, Instance, Shape, Value
from amaranth.lib.memory import Memory
from jinja2 import Template

_PLACEHOLDER = re.compile(r"^  unnamed_ram(\d+) (\S+)", re.MULTILINE)
# An FPGA's RAM starts at 0 anyway, and Yosys takes many minutes to unroll the clearing loop for a large one.
_MODULE = Template(
    """\
// {{ depth }} rows of {{ width }} bits. read_data changes only at an edge with read_enable.
{% if "scratch" in attributes %}
// The two addresses are equal and the two enables never high together, so single-port RAM will do.
{% elif "no_rw_check" in attributes %}
// A row that is read as it is written may give any value.
{% endif %}
`ifndef OWN_{{ name }}
module {{ name }} (
  input wire clk,
{% if lanes %}
  input wire [{{ lanes - 1 }}:0] write_enable,
  input wire [{{ address_bits - 1 }}:0] write_address,
  input wire [{{ width - 1 }}:0] write_data,
{% endif %}
  input wire read_enable,
  input wire [{{ address_bits - 1 }}:0] read_address,
  output reg [{{ width - 1 }}:0] read_data
);
{% for key, value in attributes.items() %}
  (* {{ key }} = {{ value | tojson }} *)
{% endfor %}
  reg [{{ width - 1 }}:0] rows [0:{{ depth - 1 }}];
{% if contents or not lanes %}
  initial begin
{% for value in contents or [0] * depth %}
    rows[{{ loop.index0 }}] = {{ width }}'d{{ value }};
{% endfor %}
  end
{% else %}
`ifndef SYNTHESIS
  integer i;
  initial for (i = 0; i < {{ depth }}; i = i + 1) rows[i] = 0;
`endif
{% endif %}
  always @(posedge clk) begin
{% for lane in range(lanes) %}
{% set bits = "[%d:%d]" % ((lane + 1) * width // lanes - 1, lane * width // lanes) %}
    if (write_enable[{{ lane }}]) rows[write_address]{{ bits }} <= write_data{{ bits }};
{% endfor %}
    if (read_enable) read_data <= rows[read_address];
  end
endmodule
`endif
""",
    trim_blocks=True,
    keep_trailing_newline=True,
)


def _address(port: Any) -> Value:
    """Verilog has no port of no bits, which is what a single row needs."""
    return port.addr if len(port.addr) else Const(0, 1)


def _is_plain(memory: Memory) -> bool:
    """Whether it has one clocked read port and at most one write port, as `_MODULE` has."""
    reads, writes = memory.read_ports, memory.write_ports
    clocked = all(port.domain == "sync" for port in (*reads, *writes))
    return clocked and len(reads) == 1 and len(writes) <= 1 and not reads[0].transparent_for


class RamModules:
    """The platform under which Amaranth instantiates each RAM. `modules` then gathers their Verilog."""

    def __init__(self) -> None:
        self.modules: list[str] = []
        self._memories: list[Memory] = []

    def get_memory(self, memory: Memory) -> Any:
        if not _is_plain(memory):
            return memory.elaborate(None)
        (read,) = memory.read_ports
        ports = {"i_read_enable": read.en, "i_read_address": _address(read), "o_read_data": read.data}
        for write in memory.write_ports:
            ports |= {
                "i_write_enable": write.en,
                "i_write_address": _address(write),
                "i_write_data": write.data,
            }
        self._memories.append(memory)
        return Instance(f"unnamed_ram{len(self._memories) - 1}", i_clk=ClockSignal(), **ports)

    def named_in(self, module: str) -> str:
        """`module` with each of its RAMs named by its place in the design, which only the Verilog shows."""
        top, *path = re.findall(r"^module \\?([^\s(]+)", module)[0].split(".")
        if path and top.endswith(f"_{path[0]}"):  # hdsim_core.core
            path = path[1:]

        def instance(found: re.Match[str]) -> str:
            name = "_".join(re.findall(r"\w+", " ".join([top, *path, found[2]])))
            self.modules.append(_describe(self._memories[int(found[1])], name))
            return f"  {name} {found[2]}"

        return _PLACEHOLDER.sub(instance, module)


def _describe(memory: Memory, name: str) -> str:
    width = Shape.cast(memory.shape).width
    contents = [
        Const.cast(Const(row, memory.shape)).value % (1 << width) if row else 0 for row in memory.init
    ]
    return _MODULE.render(
        name=name,
        width=width,
        depth=memory.depth,
        address_bits=len(_address(memory.read_ports[0])),
        lanes=sum(len(port.en) for port in memory.write_ports),
        attributes=memory.attrs,
        contents=contents if any(contents) else None,
    )
