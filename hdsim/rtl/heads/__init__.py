"""The RTL form of each built-in head."""
