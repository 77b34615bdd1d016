"""What the schedules are written in, and the training that stays on the host."""
