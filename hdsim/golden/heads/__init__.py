"""The golden form of each built-in head."""
