"""What a model is: its design, its memories, and its file."""
