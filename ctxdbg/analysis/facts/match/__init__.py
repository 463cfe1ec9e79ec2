"""Whether a text still holds a statement."""
