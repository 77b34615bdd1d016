"""The core's ports: AXI handshakes, frames and registers."""
