"""The demo, the papers' experiments and design exploration."""
