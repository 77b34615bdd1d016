"""Writing a design as Verilog, and its register map as C."""
