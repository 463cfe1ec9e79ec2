"""Blocks and messages. They are immutable, and equal if they were sent with the same content.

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
    """The purpose of a block. Reports list the partitions in this order."""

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
        """Use the file's base name. Keep a dot folder, so `.claude/CLAUDE.md` and `CLAUDE.md` differ."""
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
    """The author's role. A tool result always has `TOOL`, whatever the role of its message."""
    text: str
    """The text as sent. For a tool call, its arguments. For a tool definition, its JSON."""
    name: str = ""
    """The tool's name, if the API gives it. For reasoning and unknown kinds, the API's block type."""
    call_id: str = ""
    failed: bool = False
    """The API flagged this result as an error. Many tools say so only in their text."""
    server_side: bool = False
    """The provider runs this tool, so the client does not have to send a result."""
    signature: str = ""
    """Data that only the provider can read: a signature, encrypted reasoning or an encrypted summary."""
    origin: Origin | None = None
    """The author, if the log records it. Use `Part.origin`, which is always set."""
    partition: Partition | None = None
    """The partition that the trace itself declares."""
    media: Media | None = None
    source: TextSource | None = None
    """The source, if the log names it."""
    succeeded: bool = False
    """The request explicitly marks this result as a success. Most results have no mark at all."""
    speakers: tuple[tuple[int, Role | None], ...] = ()
    """For a dialogue that is sent as one string: the start offset and the speaker of each segment.

    The speaker is None for a label such as `User:`.
    """

    def lines(self) -> "list[Block]":
        """Split a dialogue into one stripped block per segment. Return any other block unchanged."""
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
    """One entry of a request's history, with the role that was sent to the API."""

    role: Role
    blocks: tuple[Block, ...]
    name: str = ""
    empty_parts: tuple[int, ...] = ()
    """The positions of empty text parts. They do not become blocks, and some APIs reject them."""
