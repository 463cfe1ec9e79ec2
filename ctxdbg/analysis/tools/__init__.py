"""Tool calls and their results: what ran, what failed, and what is noise."""
