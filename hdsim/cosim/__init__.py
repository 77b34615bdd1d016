"""The RTL engine and its comparison with the golden model."""
