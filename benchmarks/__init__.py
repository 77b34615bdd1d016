"""Timings and accuracies beside peers. `python -m benchmarks.NAME` runs one of them."""
