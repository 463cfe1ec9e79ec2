"""Reads the data that all tracing tools share: a tree of spans, some of which are model calls."""

from ctxdbg.ingest.formats.spans.logged import LoggedCall, attach_call, labels_of
from ctxdbg.ingest.formats.spans.span import Span
from ctxdbg.ingest.formats.spans.tree import calls_of

__all__ = ["LoggedCall", "Span", "attach_call", "calls_of", "labels_of"]
