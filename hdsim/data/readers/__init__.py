"""Readers of windows that are already cut, and of the published data sets."""
