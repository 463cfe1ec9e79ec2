"""One recorded model call, in a form that is the same for every provider."""

from collections.abc import Mapping
from enum import Flag, StrEnum, auto
from typing import Any, NamedTuple

from msgspec import Struct, field

from ctxdbg.model.blocks import Block
from ctxdbg.model.snapshot import Snapshot


class Api(StrEnum):
    CHAT = "openai-chat"
    RESPONSES = "openai-responses"
    ANTHROPIC = "anthropic"
    GEMINI = "gemini"
    BEDROCK = "bedrock-converse"


class Client(StrEnum):
    """A coding agent, whose user can change neither its code nor its tools."""

    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    OTHER = "other"


class Missing(Flag):
    """The parts of a request that the model saw but the log did not record."""

    NOTHING = 0
    INSTRUCTIONS = auto()
    TOOLS = auto()
    HISTORY = auto()
    """The start of the conversation: the server holds it, or the log begins later."""


class Stop(StrEnum):
    NORMAL = "normal"
    LENGTH = "length"
    OTHER = "other"
    UNKNOWN = "unknown"


class Event(StrEnum):
    """Something that happened on a turn, other than normal growth of the context."""

    COMPACTED = "compacted"
    """History was replaced by a summary."""
    TRIMMED = "trimmed"
    """History was dropped or shortened, with no summary in its place."""
    RESTARTED = "restarted"
    """The whole history was dropped, and no summary replaced it."""
    SHRANK = "shrank"
    """The reported input fell, and the log does not show what was dropped."""
    FAILED = "failed"
    RETRIED = "retried"
    """The request is the same as that of the turn before."""
    BRANCHED = "branched"
    """The turn continues an earlier turn than the one before it."""
    REWOUND = "rewound"
    """The conversation later went back to before this turn."""
    ASIDE = "aside"
    """A side call, for example to write a title. The conversation does not continue from it."""
    SUMMARISER = "summariser"
    """A helper call that writes a summary to replace the history."""
    HAND_OFF = "hand-off"
    """Another agent has just passed the conversation to this one."""


class CacheMark(NamedTuple):
    """An explicit cache breakpoint."""

    position: int
    """The index of the last message that it covers: -1 for the instructions, -2 for the tools."""
    ttl: str = ""
    mid_message: bool = False
    """More blocks of the same message come after the marked one."""


class Compaction(NamedTuple):
    """The details of a compaction, as the client logged them."""

    automatic: bool
    """True if the client started it, and false if the user asked for it."""
    tokens_before: int | None = None


class Request(Struct, frozen=True):
    snapshot: Snapshot
    api: Api = Api.CHAT
    model: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The rest of the body, as sent: tool choice, response format, thinking and so on."""
    output_limit: int | None = None
    cache_marks: tuple[CacheMark, ...] = ()
    continues: str = ""
    """The id of a response whose context the server puts in front of this request."""
    conversation: str = ""
    """The id of a conversation whose items the server puts in front of this request."""
    missing: Missing = Missing.NOTHING
    rebuilt: bool = False
    """The request was reconstructed from an event log, not recorded as it was sent."""
    client: Client | None = None
    """None if the request comes from an application and not from a coding agent."""
    window: int | None = None
    """The size of the context window, if the client logged it."""
    plain_system: tuple[int, ...] = ()
    """The later system messages whose content is a plain string. It is set only if there are cache marks."""


class Usage(Struct, frozen=True):
    """The provider's counts. None means not reported, which is not zero."""

    input: int | None = None
    """The whole input, cached tokens included."""
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None
    """The part of `cache_write` that is kept for an hour, at a higher price."""
    partial_output: bool = False
    """`output` was logged before the answer was complete, so the true count may be far higher."""
    passes: tuple["Pass", ...] = ()
    """Other billed work in this call: server-side tool loops, compactions and adviser models."""
    tier: str = ""
    """The service tier that served the call."""
    speed: str = ""
    surcharged: bool = False
    """The call has extra charges, such as for web searches, audio or a region."""


class Pass(NamedTuple):
    usage: Usage
    model: str = ""
    """Empty if it is the same model as the call's."""


class Failure(Struct, frozen=True):
    message: str
    type: str = ""
    status: int | None = None


class Reply(Struct, frozen=True):
    blocks: tuple[Block, ...] | None = None
    """None if the answer was not recorded. Empty if the model said nothing."""
    usage: Usage = Usage()
    stop: Stop = Stop.UNKNOWN
    stop_reason: str = ""
    """The stop reason exactly as the provider gave it."""
    error: Failure | None = None
    id: str = ""
    model: str = ""
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    """The server's report on how it handled the input, such as context edits and cache results."""
    items: tuple[tuple[str, int], ...] = ()
    """For the Responses API: the id of each output item, and how many of `blocks` it holds."""


class Labels(Struct, frozen=True):
    """What the log says about where a call belongs."""

    session: str = ""
    group: str = ""
    """Replaces the session id if only the file's layout groups the calls, as a row or a span tree does."""
    run: str = ""
    user: str = ""
    agent: str = ""
    parent_agent: str = ""
    turn: int | None = None
    step: str = ""
    task: str = ""
    """What a sub-agent was asked to do, in a few words."""
    fields: tuple[tuple[str, str], ...] = ()
    """The log's other short values, such as a release or a tenant, by which `stats` can group calls."""


class Call(Struct, frozen=True, eq=False):
    path: str
    line: int
    request: Request
    reply: Reply = Reply()
    labels: Labels = Labels()
    timestamp: float | None = None
    """The request's start, in epoch seconds."""
    latency_ms: float | None = None
    url: str = ""
    """Without credentials or query string."""
    events: frozenset[Event] = frozenset()
    """The events that the log records just before this call: `COMPACTED`, `TRIMMED` or `BRANCHED`."""
    compaction: Compaction | None = None
    """Set together with `COMPACTED`, if the log says who started the compaction."""
    order: int = 0
    """Sorts all calls by time, then by file, then by their position in it. See `formats.ordering`."""
    input_lines: Mapping[int, int] = field(default_factory=dict)
    """The line numbers of the call's new input, if they differ from `line`. See `formats.input_lines`."""
