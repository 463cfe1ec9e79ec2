"""Text and JSON helpers that every layer uses."""
