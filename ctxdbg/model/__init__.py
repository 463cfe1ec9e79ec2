"""The data types of a trace. All other layers import them from here."""

from ctxdbg.model.blocks import (
    HISTORY,
    Block,
    Kind,
    Media,
    Message,
    Origin,
    Partition,
    Role,
    SourceKind,
    TextSource,
)
from ctxdbg.model.calls import (
    Api,
    CacheMark,
    Call,
    Client,
    Compaction,
    Event,
    Failure,
    Labels,
    Missing,
    Pass,
    Reply,
    Request,
    Stop,
    Usage,
)
from ctxdbg.model.copying import replace
from ctxdbg.model.findings import BlockRef, Extent, Finding, NotRun, Severity, Target, TargetKind, Verdict
from ctxdbg.model.measures import Cost, Size, SourceTotal, Window
from ctxdbg.model.parts import INSTRUCTIONS, TOOLS, Change, Entry, Op, Part, Placed
from ctxdbg.model.refs import MAIN, Identity, SessionRef, ThreadRef, TurnRef
from ctxdbg.model.snapshot import EMPTY_HISTORY, History, Snapshot, Store
from ctxdbg.model.trace import CallRole, Session, Skipped, Thread, Trace, TraceFile, Turn
