"""Records the model calls of a running program."""
