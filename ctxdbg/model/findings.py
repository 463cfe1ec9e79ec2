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
    """The number of turns, or of other items, that the finding applies to."""
    largest: int = 0
    """The largest size that it reached, in tokens."""
    exact: bool = True
    """True if `largest` is exact and not an estimate."""
    shown: int = 0
    """A second size, which the rule can use in its summary of a group."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem. It is reported once, even if it lasts for many turns."""

    rule: str
    severity: Severity
    turn: TurnRef
    """The first turn that has the problem."""
    message: str
    """One sentence. Trace text is quoted between “ and ”, so that `--no-excerpts` can remove it."""
    fix: str
    subject: str = ""
    """What it is about, such as a tool's name or a fact's value. It must stay the same across recordings."""
    tool: str = ""
    tokens: int = 0
    """The tokens affected. Findings of the same severity are ranked by this number."""
    evidence: tuple[str, ...] = ()
    """Further lines, with trace text quoted as in `message`."""
    block: BlockRef | None = None
    """The block to look at. It is in this turn's snapshot or reply, or was dropped on this turn."""
    command: tuple[str, ...] = ()
    """The arguments of the command that shows more, without trace, session and thread."""
    times: int = 1
    """How often it happened. A problem that continues over several turns counts once."""
    cost: Cost | None = None
    """The cost in dollars, if it is known."""
    sentences: tuple[str, ...] = ()
    """The user's sentences that the finding is about."""
    revision: int = 1
    """The revision of the rule that added this check. With an older baseline, the finding is only a note.

    No baseline is older than revision 0.
    """
    target: Target | None = None
    extent: Extent = field(default=Extent())


class NotRun(Struct, frozen=True):
    """A rule did not have the data that it needs. It is listed as not run, never as passed."""

    reason: str
    """A short text. Use the same words for the same cause, because reports group rules by it."""
    partly: bool = False
    """The rule ran on part of the trace."""
    broken: bool = False
    """A plug-in's rule raised an error, or the judge failed. This makes `check` fail."""


class Verdict(Struct, frozen=True):
    findings: list[Finding] = msgspec.field(default_factory=list)
    """The most severe come first."""
    ran: list[str] = msgspec.field(default_factory=list)
    not_run: Mapping[str, NotRun] = msgspec.field(default_factory=dict)
    """A rule that ran on only part of the trace is both here and in `ran`."""
    silenced: int = 0
