"""Five pins around a core, because its buses are wider than a package."""

from hdsim.rtl.emit.ports import top_ports

HARNESS = "harness"


def harness_verilog(module: str, verilog: str) -> str:
    """A top level for `module`, the first in `verilog`: it shifts inputs in and folds outputs into one pin.

    Every input can take any value and every output is seen, so nothing of the core can be optimised away.
    Each port meets a flip-flop, so paths through the ports are timed too.
    """
    used, connections = {"inputs": 0, "outputs": 0}, []
    for direction, name, width in top_ports(verilog):
        if name not in ("clk", "rst"):
            bus = f"{direction}s"
            connections.append(f".{name}({bus}[{used[bus]} +: {width}])")
            used[bus] += width
    ports = ",\n    ".join(connections)
    return f"""module {HARNESS}(input clk, input rst, input shift, input serial_in, output serial_out);
  reg reset;
  reg [{used["inputs"] - 1}:0] inputs;
  reg [{used["outputs"] - 1}:0] folded;
  wire [{used["outputs"] - 1}:0] outputs;
  reg shifting;
  always @(posedge clk) begin
    reset <= rst;
    shifting <= shift;
    if (shifting) inputs <= {{inputs, serial_in}};
    folded <= (folded << 1) ^ outputs;
  end
  assign serial_out = folded[{used["outputs"] - 1}];
  {module} core(.clk(clk), .rst(reset),
    {ports});
endmodule
"""
