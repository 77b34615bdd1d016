"""Verilog and HLS bundles."""
