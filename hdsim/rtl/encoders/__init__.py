"""The built-in encoders, and the window buffers that they read."""
