"""Windows, readers and splits."""
