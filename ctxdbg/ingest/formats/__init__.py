"""Reads the model calls in a file. Each module in `readers` scores a sample, and the best one reads it."""

from ctxdbg.ingest.formats.load import LoadedCalls, read_calls
from ctxdbg.ingest.formats.registry import all_formats

__all__ = ["LoadedCalls", "all_formats", "read_calls"]
