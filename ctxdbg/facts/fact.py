"""A fact, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ctxdbg.analysis.parts import Part
from ctxdbg.config import Pin
from ctxdbg.facts.statement import Statement
from ctxdbg.facts.values.value import FactKind
from ctxdbg.model import Turn

_PREDECESSORS = 5


class Standing(StrEnum):
    """Why a fact should be remembered, the strongest reason first."""

    PIN = "pin"
    KEY_FACT = "key_fact"
    CONSTRAINT = "constraint"
    MENTION = "mention"


class Status(StrEnum):
    KEPT = "kept"
    LOST = "lost"
    SUPERSEDED = "superseded"
    STALE = "stale"
    UNKNOWN = "unknown"


class Home(StrEnum):
    """Where a fact lives on a turn. Of several copies, the first in this order counts."""

    KEY_FACTS = "key_facts"
    HISTORY = "history"
    SUMMARY = "summary"
    SYSTEM = "system"
    ECHO = "echo"
    """Only in the assistant's own words or tool calls."""
    TOOL = "tool"
    """Only in a tool result or retrieved text."""
    GONE = "gone"
    STALE = "stale"
    """Gone, while the value that it replaced is still there."""
    UNKNOWN = "unknown"
    SUPERSEDED = "superseded"

    @property
    def status(self) -> Status:
        if self is Home.GONE:
            return Status.LOST
        return Status(self) if self in (Home.STALE, Home.UNKNOWN, Home.SUPERSEDED) else Status.KEPT


class LossCause(StrEnum):
    """How a text left the context. Each value ends the sentence "It was …"."""

    SUMMARISED = "summarised away"
    TRIMMED = "trimmed"
    RESTARTED = "dropped with the whole history"
    CUT = "cut from a tool result"
    EDITED = "edited out"
    UNPINNED = "dropped from the key facts"
    RESUMMARISED = "dropped from the summary"


class Move(NamedTuple):
    """A turn on which a fact moved."""

    turn: Turn
    home: Home
    part: Part | None = None
    """Where it now lives; for a loss, its last copy."""
    cause: LossCause | None = None
    """Set where its last copy left."""


@dataclass(eq=False)
class Fact:
    statement: Statement
    standing: Standing
    stated: Turn
    replaces: Fact | None = field(default=None, repr=False)
    replaced_by: Fact | None = field(default=None, repr=False)
    sure: bool = False
    """The user's words show that it replaces the other fact."""
    pin: Pin | None = None
    moves: list[Move] = field(default_factory=list, repr=False)
    """Every move, on every branch, in the order of the turns."""
    last: Move = field(init=False, repr=False)
    """The move that holds at the thread's last turn, or at the end of the fact's own rewound branch."""
    contradicted: Move | None = field(default=None, repr=False)
    """Where the key facts were first overdue, still giving the value that this one replaced."""
    doubt: str = ""
    """Why its loss is no sure fault: it may have been withdrawn, or live on in other words."""

    @property
    def value(self) -> str:
        return self.statement.value

    @property
    def text(self) -> str:
        return self.statement.text

    @property
    def wording(self) -> str:
        """What to call it in a report: the clause where that adds to the value, and is short."""
        if self.pin:
            return self.pin.text
        return self.text if self.kind is not FactKind.PHRASE and len(self.text) <= 80 else self.value

    @property
    def kind(self) -> FactKind:
        return self.statement.kind

    def predecessors(self) -> list[Fact]:
        """Return the last few values that it replaced, the latest first."""
        older: list[Fact] = []
        fact = self.replaces
        while fact and len(older) < _PREDECESSORS:
            older.append(fact)
            fact = fact.replaces
        return older

    @property
    def binding(self) -> bool:
        return self.standing is Standing.PIN or (self.standing is not Standing.MENTION and not self.doubt)

    @property
    def status(self) -> Status:
        return self.last.home.status

    @property
    def loss(self) -> Move | None:
        """The move since which it has been absent, if it is."""
        if self.status not in (Status.LOST, Status.STALE):
            return None
        earlier = reversed(self.moves[: self.moves.index(self.last) + 1])
        return next((move for move in earlier if move.cause), self.last)

    @property
    def lost_turn(self) -> Turn | None:
        return self.loss.turn if self.loss else None

    @property
    def cause(self) -> LossCause | None:
        return self.loss.cause if self.loss else None
