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
from ctxdbg.model.findings import Finding, NotRun, Severity, Verdict
from ctxdbg.model.measures import Cost, Size, Window
from ctxdbg.model.parts import INSTRUCTIONS, TOOLS, Change, Entry, Op, Part, Placed
from ctxdbg.model.refs import MAIN, Identity, SessionRef, ThreadRef, TurnRef
from ctxdbg.model.snapshot import EMPTY_HISTORY, History, Snapshot, Store
from ctxdbg.model.trace import Session, Skipped, Thread, Trace, TraceFile, Turn

__all__ = [
    "EMPTY_HISTORY",
    "HISTORY",
    "INSTRUCTIONS",
    "MAIN",
    "TOOLS",
    "Api",
    "Block",
    "CacheMark",
    "Call",
    "Change",
    "Cost",
    "Entry",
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
    "NotRun",
    "Op",
    "Part",
    "Partition",
    "Placed",
    "Reply",
    "Request",
    "Role",
    "Session",
    "SessionRef",
    "Severity",
    "Size",
    "Skipped",
    "Snapshot",
    "Stop",
    "Store",
    "Thread",
    "ThreadRef",
    "Trace",
    "TraceFile",
    "Turn",
    "TurnRef",
    "Usage",
    "Verdict",
    "Window",
]
