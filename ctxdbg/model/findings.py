"""What a rule reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

import msgspec
import xxhash
from msgspec import Struct

from ctxdbg.model.blocks import Block, Kind
from ctxdbg.model.measures import Cost
from ctxdbg.model.refs import TurnRef


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the worst."""
        return list(Severity).index(self)


class TargetKind(StrEnum):
    FILE = "file"
    COMMAND = "command"
    SERVER = "server"
    TOOL = "tool"


class Target(NamedTuple):
    """What the reader would change to fix a finding. Its name is trace text."""

    kind: TargetKind
    name: str


class BlockRef(NamedTuple):
    """Identifies a block without holding its text, so that the findings of a whole fleet fit in memory."""

    kind: Kind
    call_id: str
    length: int
    digest: int

    @classmethod
    def of(cls, block: Block) -> Self:
        digest = xxhash.xxh3_64_intdigest(block.text.encode(errors="replace"))
        return cls(block.kind, block.call_id, len(block.text), digest)

    def find_in(self, blocks: Iterable[Block]) -> Block | None:
        return next((b for b in blocks if len(b.text) == self.length and self.of(b) == self), None)


class Extent(NamedTuple):
    """The figures that the engine adds up or compares when it groups findings."""

    turns: int = 0
    """The turns on which the finding holds, or the things that it holds for."""
    largest: int = 0
    """The largest size that it reached, in tokens."""
    exact: bool = True
    """True if `largest` is no estimate."""
    shown: int = 0
    """A second size, for the rule's own summary of a group."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One cause, however many turns it lasts."""

    rule: str
    severity: Severity
    turn: TurnRef
    """The first turn on which it holds."""
    message: str
    """One sentence. Trace text in it stands between “ and ”, so that it can be left out."""
    fix: str
    subject: str = ""
    """What it is about, in words that hold across recordings: a tool's name, a fact's value."""
    tool: str = ""
    tokens: int = 0
    """The tokens at stake, by which findings of one severity are ranked."""
    evidence: tuple[str, ...] = ()
    """Further lines, with trace text quoted as in `message`."""
    block: BlockRef | None = None
    """The block to look at: in this turn's snapshot or reply, or gone since the turn before."""
    command: tuple[str, ...] = ()
    """The arguments of the command that shows more, without trace, session and thread."""
    times: int = 1
    """How often it happened. A state that merely lasts counts once."""
    cost: Cost | None = None
    """The dollars at stake, where they are known."""
    sentences: tuple[str, ...] = ()
    """The user's own words that it is about."""
    revision: int = 1
    """The first revision of its rule to report such a case. Under an older baseline it is only a note."""
    target: Target | None = None
    extent: Extent = field(default=Extent())


class NotRun(Struct, frozen=True):
    """A rule lacks its evidence. It is then listed as not run, never as passed."""

    reason: str
    """Short, and the same words for the same lack, so that reports can group rules by it."""
    partly: bool = False
    """It ran on some of the trace."""
    broken: bool = False
    """A plug-in's rule raised an error, or the judge failed. That fails a check."""


class Verdict(Struct, frozen=True):
    findings: list[Finding] = msgspec.field(default_factory=list)
    """Worst first."""
    ran: list[str] = msgspec.field(default_factory=list)
    not_run: Mapping[str, NotRun] = msgspec.field(default_factory=dict)
    """A rule that ran on only part of the trace is both here and in `ran`."""
    silenced: int = 0
