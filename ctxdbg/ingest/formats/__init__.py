"""Containers → calls. Each module in `readers` scores a sample of a file, and the best one reads it."""

from ctxdbg.ingest.formats.load import LoadedCalls, read_calls
from ctxdbg.ingest.formats.registry import all_formats

__all__ = ["LoadedCalls", "all_formats", "read_calls"]
