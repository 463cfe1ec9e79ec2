"""Sends a recorded call again, as it was or changed, to test what causes an answer."""
