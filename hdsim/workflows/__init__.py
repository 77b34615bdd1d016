"""Whole jobs on a data set or a model, one for each of the simpler commands."""
