"""Five pins around a core, because its buses are wider than a package."""

from amaranth import Shape
from amaranth.lib import wiring

HARNESS = "harness"


def harness_verilog(module: str, signature: wiring.Signature) -> str:
    """A top level that shifts the inputs of `module` in, and folds its outputs into one pin.

    Every input can take any value and every output is seen, so nothing of the core can be optimised away.
    Each port meets a flip-flop, so paths through the ports are timed too.
    """
    used, connections = {"inputs": 0, "outputs": 0}, []
    for name, member in signature.members.items():
        bus = "inputs" if member.flow == wiring.In else "outputs"
        width = Shape.cast(member.shape).width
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
