"""The two kinds of fact, a typed sentence and a value, and the record of what became of each."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.facts.weight import is_firm, weigh
from ctxdbg.config import Pin
from ctxdbg.model import Part, Severity, Turn
from ctxdbg.model.facts import Home, LossCause, Standing, Status

_MOST_PREDECESSORS = 5
_LONGEST_LABEL = 80


class Move(NamedTuple):
    """A turn on which a fact moved to another place in the context, or left it."""

    turn: Turn
    home: Home
    part: Part | None = None
    """The part that now holds the fact. For a loss, this is the last part that held it."""
    cause: LossCause | None = None
    """Why the last copy left. It is set only for a loss."""


class Fact(ABC):
    """Something that should be remembered."""

    last: Move
    """The move in force at the thread's last turn, or at the end of the fact's branch if that was rewound."""

    def __init__(self, statement: Statement, standing: Standing, stated: Turn) -> None:
        self.statement = statement
        self.standing = standing
        self.stated = stated
        """After a hand-off, this may be a turn of the agent that handed over."""
        self.moves: list[Move] = []
        """The moves on all branches, in the order of the turns."""
        self.doubt = ""
        """Why its loss may be no fault. For example, the user may have withdrawn it."""

    @property
    def value(self) -> str:
        return self.statement.value

    @property
    def text(self) -> str:
        return self.statement.text

    @property
    def kind(self) -> FactKind:
        return self.statement.kind

    @property
    def wording(self) -> str:
        """The short name that a report gives it."""
        return self.value

    @property
    def quotation(self) -> str:
        """The whole sentence that it was stated in, as far as that is known."""
        return self.text

    @property
    def binding(self) -> bool:
        return self.standing is Standing.PIN or (self.standing is not Standing.MENTION and not self.doubt)

    @property
    def severity(self) -> Severity:
        """How serious it is to lose this fact."""
        if not self.binding:
            return Severity.NOTE
        is_error = self.standing is not Standing.CONSTRAINT or self._is_firm()
        return Severity.ERROR if is_error else Severity.WARNING

    @property
    def status(self) -> Status:
        return self.last.home.status

    @property
    def loss(self) -> Move | None:
        """The move that took it out of the context, or None if it is still there."""
        if self.status not in (Status.LOST, Status.STALE):
            return None
        earlier = reversed(self.moves[: self.moves.index(self.last) + 1])
        return next((move for move in earlier if move.cause), self.last)

    @property
    def first_loss(self) -> Move | None:
        return next((move for move in self.moves if move.cause and self._is_lost_in(move.home)), None)

    def _is_lost_in(self, home: Home) -> bool:
        return home is Home.GONE

    @abstractmethod
    def _is_firm(self) -> bool:
        """True if this is clearly a limit or a prohibition, and ctxdbg can be sure of its loss."""


class ValueFact(Fact):
    """An amount, date, time, name or identifier. A pin and an entry of the key facts are values too."""

    def __init__(self, statement: Statement, standing: Standing, stated: Turn) -> None:
        super().__init__(statement, standing, stated)
        self.sentence: SentenceFact | None = None
        """The sentence that the user typed it in."""
        self.pin: Pin | None = None
        self.replaces: ValueFact | None = None
        self.replaced_by: ValueFact | None = None
        self.surely_replaces = False
        """True if the user's words show the replacement, and it is not just inferred."""
        self.contradicted: Move | None = None
        """The first turn on which the key facts should have had it, but still gave the old value."""
        self.carried_out = False
        """True if the agent has edited files since, so that the value may be in those files."""

    @property
    def wording(self) -> str:
        if self.pin:
            return self.pin.text
        clause_helps = self.kind is not FactKind.PHRASE and (
            len(self.text) <= _LONGEST_LABEL or self.sentence
        )
        return self.text if clause_helps else self.value

    @property
    def quotation(self) -> str:
        return (self.sentence or self).text

    def predecessors(self) -> list[ValueFact]:
        """Return the last few values that it replaced, the latest first."""
        older: list[ValueFact] = []
        fact = self.replaces
        while fact and len(older) < _MOST_PREDECESSORS:
            older.append(fact)
            fact = fact.replaces
        return older

    def _is_lost_in(self, home: Home) -> bool:
        # After a sure replacement, the rule `stale-fact` reports the old value that is still there.
        return home is Home.GONE or (home is Home.STALE and not self.surely_replaces)

    def _is_firm(self) -> bool:
        inherited = self.replaces and self.replaces.severity is Severity.ERROR
        return bool(self.statement.force or inherited) and not self.carried_out


class Requirement(NamedTuple):
    """A part of a sentence that a summary has to keep."""

    text: str
    values: tuple[ValueFact, ...] = ()
    """The limits, dates, times or names that it sets. It counts as kept while they are kept."""
    consequence: str = ""
    """In "he uses a wheelchair, so it must be step-free", it is enough to keep either half."""

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.text, self.consequence) if self.consequence else (self.text,)


class SentenceFact(Fact):
    """A sentence that the user typed."""

    def __init__(self, statement: Statement, stated: Turn) -> None:
        super().__init__(statement, Standing.MENTION, stated)
        self.weight = weigh(statement.text)
        """How likely it is to be an instruction that still applies."""
        self.requirements: Sequence[Requirement] = ()
        self.closest_line = ""
        """A line of the summary that resembles it, but not enough to keep it."""
        self.may_be_reworded = False
        """True if some line of the summary could mean the same. Only a judge can then make it an error."""
        self.judged = False
        """True if a judge decided what became of it."""

    @property
    def covered_by_values(self) -> bool:
        """True if the extracted values cover all that the sentence requires."""
        return all(requirement.values for requirement in self.requirements)

    def _is_firm(self) -> bool:
        return not self.may_be_reworded and not self.covered_by_values and is_firm(self.text)
