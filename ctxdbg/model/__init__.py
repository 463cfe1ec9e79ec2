"""What a trace is made of. Every other layer speaks in these types."""

from ctxdbg.model.blocks import HISTORY, Block, Kind, Media, Message, Partition, Role
from ctxdbg.model.calls import (
    Api,
    CacheMark,
    Call,
    Event,
    Failure,
    Labels,
    Missing,
    Reply,
    Request,
    Stop,
    Usage,
)
from ctxdbg.model.findings import Finding, Severity
from ctxdbg.model.snapshot import EMPTY_HISTORY, History, Snapshot, Store
from ctxdbg.model.trace import MAIN, Identity, Session, Skipped, Thread, Trace, TraceFile, Turn

__all__ = [
    "EMPTY_HISTORY",
    "HISTORY",
    "MAIN",
    "Api",
    "Block",
    "CacheMark",
    "Call",
    "Event",
    "Failure",
    "Finding",
    "History",
    "Identity",
    "Kind",
    "Labels",
    "Media",
    "Message",
    "Missing",
    "Partition",
    "Reply",
    "Request",
    "Role",
    "Session",
    "Severity",
    "Skipped",
    "Snapshot",
    "Stop",
    "Store",
    "Thread",
    "Trace",
    "TraceFile",
    "Turn",
    "Usage",
]
