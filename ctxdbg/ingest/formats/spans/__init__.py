"""Reads the data that all tracing tools share: a tree of spans, some of which are model calls."""

from ctxdbg.ingest.formats.spans.logged import Logged, labels_of, log_call
from ctxdbg.ingest.formats.spans.span import Span
from ctxdbg.ingest.formats.spans.tree import calls_of

__all__ = ["Logged", "Span", "calls_of", "labels_of", "log_call"]
