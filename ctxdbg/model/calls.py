"""One recorded model call, in terms that no provider owns."""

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
    """What the model saw and the log does not hold."""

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
    """What happened on a turn, beyond the context growing."""

    COMPACTED = "compacted"
    """History was replaced by a summary."""
    TRIMMED = "trimmed"
    """History was dropped or shortened, with no summary in its place."""
    RESTARTED = "restarted"
    """Nothing of the history is left, and no summary stands for it."""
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
    """A call for something else, such as a title. The conversation goes on as if it had not been made."""
    SUMMARISER = "summariser"
    """A helper that writes a summary to take the place of history."""
    HAND_OFF = "hand-off"
    """Another agent has just passed the conversation to this one."""


class CacheMark(NamedTuple):
    """An explicit cache breakpoint."""

    position: int
    """The message that it closes; -1 for the instructions and -2 for the tools."""
    ttl: str = ""
    mid_message: bool = False
    """More blocks of the same message come after the marked one."""


class Compaction(NamedTuple):
    """What a client logged of a compaction."""

    automatic: bool
    """The client began it by itself. Otherwise the user asked for it."""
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
    """The request was put together from an event log, not recorded as it was sent."""
    client: Client | None = None
    """None for an application's own request."""
    window: int | None = None
    """The context window that the client says it works with."""
    plain_system: tuple[int, ...] = ()
    """Where there are cache marks: the later system messages whose content is a bare string, not blocks."""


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
    """What else the call is billed for: the server's own tool loops, compactions and advisers."""
    tier: str = ""
    """The service tier that served the call."""
    speed: str = ""
    surcharged: bool = False
    """The call is billed for more than text at list prices: searches, sound, or a region."""


class Pass(NamedTuple):
    usage: Usage
    model: str = ""
    """Empty for the call's own."""


class Failure(Struct, frozen=True):
    message: str
    type: str = ""
    status: int | None = None


class Reply(Struct, frozen=True):
    blocks: tuple[Block, ...] | None = None
    """None where the answer was not recorded; empty where the model said nothing."""
    usage: Usage = Usage()
    stop: Stop = Stop.UNKNOWN
    stop_reason: str = ""
    """The provider's own word for `stop`."""
    error: Failure | None = None
    id: str = ""
    model: str = ""
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    """What the server says that it did with the input: context edits, cache verdicts."""
    items: tuple[tuple[str, int], ...] = ()
    """For the Responses API: the id of each output item, and how many of `blocks` it holds."""


class Labels(Struct, frozen=True):
    """What the log says about where a call belongs."""

    session: str = ""
    group: str = ""
    """Stands in for a session id where only the file's layout groups calls: a row, a span tree."""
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
    """What the log itself records just before this call: `COMPACTED`, `TRIMMED`, or `BRANCHED` (a rewind)."""
    compaction: Compaction | None = None
    """With `COMPACTED`, where the log says who began it."""
    order: int = 0
    """Sorts all calls by time, then by file, then by their position in it. See `formats.ordering`."""
    input_lines: Mapping[int, int] = field(default_factory=dict)
    """Where its new input stands, if that is not on `line`. See `formats.input_lines`."""
