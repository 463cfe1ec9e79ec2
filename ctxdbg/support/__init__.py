"""Helpers that know nothing of traces: text, files, worker processes, the disk cache and entry points."""
