"""Reading sensor logs, which have one row for each sample."""
