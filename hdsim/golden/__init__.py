"""The arithmetic in integers, which defines what the hardware does."""
