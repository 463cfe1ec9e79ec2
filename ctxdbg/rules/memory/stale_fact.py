from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.facts import Fact, Move, ledger
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.model.facts import Home
from ctxdbg.rules.base import Rule, diff_command
from ctxdbg.text.display import quote


@dataclass(frozen=True)
class StaleFact(Rule[Finding]):
    """The user changed a value, and the model is still given the old one.

    It fires when the new value has left the context while the old one stays, and when the key facts
    still give the old one as current by the user's next message. A text that says "changed from 5000
    to 6000" holds the new value. Where the user's words do not show a change, and two values only
    came close together, losing the newer one is left to `lost-fact`.

    Example: the user raises the budget from 5000 to 6000 at turn 6, and the summary at turn 13 says
    "budget: 5000".
    """

    id = "stale-fact"
    group = "memory"
    severity = Severity.ERROR
    fix = "Let the newest value win when you write the summary or the key facts, and say what it replaced."

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        for thread in session.threads:
            for fact in ledger(analysis, thread).facts:
                stale = [move for move in fact.moves if move.home is Home.STALE]
                moves = [*stale[:1], *filter(None, [fact.contradicted])]
                if fact.sure and fact.replaces and moves:
                    yield self._report(fact, fact.replaces, min(moves, key=lambda move: move.turn.order))

    def _report(self, new: Fact, old: Fact, move: Move) -> Finding:
        number = move.turn.number
        if move is new.contradicted:
            fault = f"the key facts of turn {number} still give the old value"
            command: tuple[str, ...] = ("show", f"turn{number}", "--partition", "key_facts")
        else:
            fault, command = f"turn {number} holds only the old value", diff_command(move.turn)
        return self.finding(
            move.turn,
            f"{quote(old.value)} became {quote(new.value)} at turn {new.stated.number}, but {fault}",
            subject=new.value,
            evidence=[f"turn {fact.stated.number}: {quote(fact.text, 100)}" for fact in (old, new)],
            block=move.part.block if move.part else None,
            command=command,
            sentences=[(fact.sentence or fact).text for fact in (old, new)],
        )
