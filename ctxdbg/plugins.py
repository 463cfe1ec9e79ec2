"""The names that a package needs to add rules and readers. The built-in ones use the same names."""

from ctxdbg.analysis import Analysis
from ctxdbg.errors import RecordError
from ctxdbg.ingest.formats.base import Format, Score, Source, read_exchange
from ctxdbg.model import Call, Finding, Labels, Partition, Session, Severity
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.support.text.display import quote

__all__ = [
    "Analysis",
    "Call",
    "Coverage",
    "Finding",
    "Format",
    "Labels",
    "Partition",
    "RecordError",
    "Rule",
    "Score",
    "Session",
    "Severity",
    "Source",
    "quote",
    "read_exchange",
    "setting",
]
