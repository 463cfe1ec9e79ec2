"""Generates `sample_traces/`. Each module's `traces()` yields records by file name."""
