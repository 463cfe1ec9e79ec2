"""What a message states."""
