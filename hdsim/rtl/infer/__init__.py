"""From an encoder's raw values to a class."""
