"""Area and timing."""
