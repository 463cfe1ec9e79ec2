"""A fact, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ctxdbg.config import Pin
from ctxdbg.facts.statement import Statement
from ctxdbg.facts.values.value import FactKind
from ctxdbg.model import Part, Turn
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
