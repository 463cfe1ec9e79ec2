"""Writes blocks back into provider bodies. A writer puts a rewritten conversation into its request."""
