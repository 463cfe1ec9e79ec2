"""Reads files: bytes → JSON records → calls → sessions, threads and turns."""
