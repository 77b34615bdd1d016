"""Memory fault campaigns."""
