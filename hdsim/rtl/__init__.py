"""The arithmetic as an Amaranth datapath."""
