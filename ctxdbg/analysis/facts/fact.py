"""A fact, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.facts.weight import is_firm
from ctxdbg.config import Pin
from ctxdbg.model import Part, Severity, Turn
from ctxdbg.model.facts import Home, LossCause, Standing, Status

_PREDECESSORS = 5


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
    """After a hand-off, this may be a turn of the agent that handed over."""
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
    sentence: Fact | None = field(default=None, repr=False)
    """Of a value: the sentence that it was typed in."""
    carried_out: bool = False
    """Of a value: the agent has edited files since, so it may be in those."""
    weight: float = 0
    """Of a sentence: how likely it is to still bind the agent."""
    told_by_values: bool = False
    """Of a sentence: all that binds in it is values, which stand for it among the facts."""
    closest: str = ""
    """The line of a summary that resembles it, but is not enough to keep it."""
    may_be_reworded: bool = False
    """Some line of the summary could be it, so that only a judge could make its loss an error."""
    judged: bool = False
    """A judge decided what became of it."""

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
        if self.kind is FactKind.PHRASE:
            return self.value
        return self.text if len(self.text) <= 80 or self.sentence else self.value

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
    def severity(self) -> Severity:
        """Of its loss."""
        if not self.binding:
            return Severity.NOTE
        if self.standing is not Standing.CONSTRAINT:
            return Severity.ERROR
        if self.kind is FactKind.PHRASE:
            firm = not self.may_be_reworded and not self.told_by_values and is_firm(self.text)
        else:
            inherited = self.replaces and self.replaces.severity is Severity.ERROR
            firm = bool(self.statement.force or inherited) and not self.carried_out
        return Severity.ERROR if firm else Severity.WARNING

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
    def first_loss(self) -> Move | None:
        """A value that surely replaced one that is still there is stale, and not lost."""
        absent = (Home.GONE,) if self.sure else (Home.GONE, Home.STALE)
        return next((move for move in self.moves if move.cause and move.home in absent), None)

    @property
    def lost_turn(self) -> Turn | None:
        return self.loss.turn if self.loss else None

    @property
    def cause(self) -> LossCause | None:
        return self.loss.cause if self.loss else None
