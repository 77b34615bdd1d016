"""Training on chip."""
