# The core has one clock and a synchronous reset. Use 13.333 ns for a learning build, and add your board's pins.
create_clock -name clk -period 10.000 [get_ports clk]
