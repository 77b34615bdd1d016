"""The float form of each built-in encoder."""
