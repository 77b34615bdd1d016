"""What every engine shares: configuration, protocol, memory images and files."""
