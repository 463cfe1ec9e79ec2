"""Blocks and messages: immutable values, equal when they were sent alike.

They are named tuples because they are hashed and compared millions of times.
"""

from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


class Kind(StrEnum):
    TEXT = "text"
    TOOL_DEFINITION = "tool_definition"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    REASONING = "reasoning"
    MEDIA = "media"
    OTHER = "other"


class Partition(StrEnum):
    """What a block is there for, in the order in which reports list them."""

    SYSTEM = "system"
    TOOLS = "tools"
    KEY_FACTS = "key_facts"
    SUMMARY = "summary"
    RETRIEVAL = "retrieval"
    USER = "user"
    ASSISTANT = "assistant"
    REASONING = "reasoning"
    TOOL_CALLS = "tool_calls"
    TOOL_RESULTS = "tool_results"
    CURRENT_INPUT = "current_input"
    UNLOGGED = "unlogged"


HISTORY = (
    Partition.USER,
    Partition.ASSISTANT,
    Partition.REASONING,
    Partition.TOOL_CALLS,
    Partition.TOOL_RESULTS,
)


class Origin(StrEnum):
    """Who wrote a text. A message in the user's role can hold all five."""

    TYPED = "typed"
    PASTED = "pasted"
    PROGRAM = "program"
    """A system prompt, a template, a reminder, an instruction file or a skill."""
    TOOL = "tool"
    MODEL = "model"

    @property
    def from_user(self) -> bool:
        return self in (Origin.TYPED, Origin.PASTED)


class SourceKind(StrEnum):
    FILE = "file"
    """An instruction file, such as `CLAUDE.md` or `AGENTS.md`."""
    SKILL = "skill"
    SERVER = "mcp_server"


class TextSource(NamedTuple):
    """What put a text into the context: something that the user can edit or switch off."""

    kind: SourceKind
    name: str = ""
    """Empty for a list of several skills or servers."""

    @classmethod
    def of_file(cls, path: str) -> "TextSource":
        """Name a file by its last piece. A dot folder stays, to tell `.claude/CLAUDE.md` from `CLAUDE.md`."""
        *folders, name = path.replace("\\", "/").split("/")
        hidden = [folder for folder in folders[-1:] if folder.startswith(".") and folder.strip(".")]
        return cls(SourceKind.FILE, "/".join([*hidden, name]))

    @property
    def title(self) -> str:
        """Such as `CLAUDE.md`, `skill deploy` or `MCP server github`. It holds trace text."""
        if self.kind is SourceKind.FILE:
            return self.name
        kind = "skill" if self.kind is SourceKind.SKILL else "MCP server"
        return f"{kind} {self.name}" if self.name else f"{kind} list"


class Media(NamedTuple):
    """An image, a document or a sound. Its bytes are not kept."""

    type: str
    digest: str
    width: int | None = None
    height: int | None = None
    detail: str = ""


class Block(NamedTuple):
    """The unit of a snapshot."""

    kind: Kind
    role: Role
    """Whose words these are. A tool result has `TOOL`, whichever message carried it."""
    text: str
    """As sent. For a tool call, its arguments; for a definition, JSON of name, description and parameters."""
    name: str = ""
    """The tool's name, where the API gives it. For reasoning and unknown kinds, the type on the wire."""
    call_id: str = ""
    failed: bool = False
    """The API flagged this result as an error. Many tools say so only in their text."""
    server_side: bool = False
    """The provider runs this tool, so the client owes no result."""
    signature: str = ""
    """What only the provider can read: a signature, or encrypted reasoning or an encrypted summary."""
    origin: Origin | None = None
    """Who wrote it, where the log says so. `Part.origin` has the answer for every text."""
    partition: Partition | None = None
    """The partition that the trace itself declares."""
    media: Media | None = None
    source: TextSource | None = None
    """Its source, where the log names it."""
    succeeded: bool = False
    """The request says outright that this result is no error. Most requests say neither."""
    speakers: tuple[tuple[int, Role | None], ...] = ()
    """For a dialogue that is sent as one string: where each stretch starts, and whose it is.

    None stands for a speaker's label.
    """

    def lines(self) -> "list[Block]":
        """Return a block for each stretch of a dialogue, without white space. Other blocks stay whole."""
        if not self.speakers:
            return [self]
        ends = [*(start for start, _ in self.speakers[1:]), len(self.text)]
        texts = (self.text[start:end].strip() for (start, _), end in zip(self.speakers, ends, strict=True))
        return [
            Block(self.kind, role or self.role, text, origin=None if role else Origin.PROGRAM)
            for (_, role), text in zip(self.speakers, texts, strict=True)
        ]

    @property
    def injected(self) -> bool:
        """True if the log says that the user did not write this, although it is in a user message."""
        return self.origin is not None and not self.origin.from_user

    @property
    def encrypted(self) -> bool:
        return bool(self.signature) and not self.text


class Message(NamedTuple):
    """One entry of a request's history. Its role is the one on the wire."""

    role: Role
    blocks: tuple[Block, ...]
    name: str = ""
    empty_parts: tuple[int, ...] = ()
    """Where its content has text parts that hold nothing. They make no block; APIs may refuse them."""
