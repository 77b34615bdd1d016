"""The arithmetic in floating point, written to be read beside the papers."""
