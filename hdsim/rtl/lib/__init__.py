"""Building blocks that know nothing of the model."""
