"""One module for each step of a policy."""
