from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import Fact, Ledger, Move, ledger
from ctxdbg.model import Finding, Partition, Session, Severity, Turn
from ctxdbg.model.facts import Home
from ctxdbg.rules.base import Rule, setting
from ctxdbg.support.text.display import listed, plural, quote

_LISTED = 5


class _Overdue(NamedTuple):
    fact: Fact
    turn: Turn
    waited: int
    move: Move


@dataclass(frozen=True)
class UnpinnedFact(Rule[Finding]):
    """The application keeps key facts, but a constraint from the user is not among them.

    The constraint is only in the history, so it will be lost when the history is trimmed. The rule runs
    only where the context has a key-facts block.

    Example: the user asks for long battery life at turn 2, and at turn 5 the block still reads `Key facts:
    ['budget 5000']`.
    """

    id = "unpinned-fact"
    group = "memory"
    severity = Severity.NOTE
    only_notes = True
    fix = "Add each constraint to the key facts when the user states it, even if it has no number."

    turns: int = setting(3, "a constraint may take this many turns to reach the key facts")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        for thread in session.threads:
            arrivals = (turn for turn in thread.turns if _brings_key_facts(analysis, turn))
            if since := next(arrivals, None):
                yield from self._report(list(self._overdue(ledger(analysis, thread), since)))

    def _overdue(self, tracked: Ledger, since: Turn) -> Iterator[_Overdue]:
        turns = tracked.thread.turns
        places = {turn: place for place, turn in enumerate(turns)}
        for fact in tracked.facts:
            due = max(places[fact.moves[0].turn] + self.turns, places[since])
            move = tracked.move(fact, turns[due]) if fact.binding and due < len(turns) else None
            if move and move.home is Home.HISTORY:
                yield _Overdue(fact, turns[due], due - places[fact.moves[0].turn], move)

    def _report(self, overdue: list[_Overdue]) -> Iterator[Finding]:
        if not overdue:
            return
        (fact, turn, waited, move), *others = overdue
        named = listed((quote(other.fact.value, 30) for other in others), _LISTED)
        yield self.finding(
            turn,
            f"{quote(fact.wording, 80)}, said at turn {fact.stated.number}, is not in the key facts"
            f" {plural(waited, 'turn')} later",
            subject=fact.value,
            evidence=[f"these are also missing from the key facts: {named}"] if others else [],
            block=move.part.block if move.part else None,
            command=("facts",),
        )


def _brings_key_facts(analysis: Analysis, turn: Turn) -> bool:
    return any(part.partition is Partition.KEY_FACTS for part in analysis.step(turn).arrived)
