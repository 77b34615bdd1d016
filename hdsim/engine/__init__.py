"""The operations of training and inference, and running them on the CPU."""
