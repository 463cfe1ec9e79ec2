"""Rules about the window and what fills it."""
