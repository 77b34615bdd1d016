"""The float form of each built-in head."""
