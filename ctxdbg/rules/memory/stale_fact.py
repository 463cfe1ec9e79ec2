from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import Move, ValueFact, ledger
from ctxdbg.analysis.facts.ledger import may_lose
from ctxdbg.analysis.facts.match.words import content_words
from ctxdbg.analysis.facts.memories import confirms, is_change, memories_in, outdates
from ctxdbg.analysis.origins.threads import origins_in
from ctxdbg.model import Finding, Session, Severity, TurnRef
from ctxdbg.model.facts import Home
from ctxdbg.rules.base import diff_command, show_command
from ctxdbg.rules.joining import IndexedRule
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.similarity import digest


class _Statement(NamedTuple):
    """A user's change of mind, or a memory of that user which a session was given."""

    user: str
    turn: TurnRef
    text: str
    is_memory: bool

    def digests(self) -> Iterator[int]:
        return (digest(f"{self.user}\0{word}") for word in content_words(self.text))


@dataclass(frozen=True)
class StaleFact(IndexedRule[_Statement]):
    """The user changed a value, but the model is still given the old one.

    The rule fires when only the old value is left in the context, or when the key facts still give it as
    current. With user ids in the trace, it also checks the memories in that user's later sessions. A text
    such as "changed from 5000 to 6000" is fine.

    Example: the user raises the budget from 5000 to 6000 at turn 6, and the summary at turn 13 says
    "budget: 5000".
    """

    id = "stale-fact"
    group = "memory"
    severity = Severity.ERROR
    fix = "When you write the summary or the key facts, use the newest value and say what it replaced."
    revision = 2

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | _Statement]:
        yield from _statements(analysis, session)
        for thread in session.threads:
            for fact in ledger(analysis, thread).values if may_lose(analysis, thread) else ():
                stale = [move for move in fact.moves if move.home is Home.STALE]
                moves = [*stale[:1], *filter(None, [fact.contradicted])]
                if fact.surely_replaces and fact.replaces and moves:
                    yield self._report(fact, fact.replaces, min(moves, key=lambda move: move.turn.order))

    def published_keys(self, evidence: _Statement) -> Iterable[tuple[int, int]]:
        return () if evidence.is_memory else ((key, evidence.turn.order) for key in evidence.digests())

    def lookup_keys(self, evidence: _Statement) -> Iterable[int]:
        return evidence.digests() if evidence.is_memory else ()

    def join(self, evidence: Sequence[_Statement]) -> Iterator[Finding]:
        lines = sorted(evidence, key=lambda line: line.turn.order)
        changes: defaultdict[str, list[_Statement]] = defaultdict(list)
        reported = set()
        for line in lines:
            if not line.is_memory:
                changes[line.user].append(line)
            elif (line.user, line.text) not in reported and (
                change := _contradicting_change(changes[line.user], line)
            ):
                reported.add((line.user, line.text))
                yield self._report_memory(line, change)

    def _report_memory(self, memory: _Statement, change: _Statement) -> Finding:
        return self.finding(
            memory.turn,
            f"the memories still say {quote(memory.text, 100)}, which this user has since changed",
            subject=memory.text,
            evidence=[
                f"session {change.turn.session.id}, turn {change.turn.number}: {quote(change.text, 200)}"
            ],
            command=show_command(memory.turn),
            fix="When you store a memory, update or delete the one that it replaces.",
            sentences=[change.text],
        )

    def _report(self, new: ValueFact, old: ValueFact, move: Move) -> Finding:
        number = move.turn.number
        if move is new.contradicted:
            fault = f"the key facts of turn {number} still give the old value"
            command: tuple[str, ...] = ("show", f"turn{number}", "--partition", "key_facts")
        else:
            fault, command = f"turn {number} has only the old value", diff_command(move.turn)
        return self.finding(
            move.turn,
            f"{quote(old.value)} became {quote(new.value)} at turn {new.stated.number}, but {fault}",
            subject=new.value,
            evidence=[f"turn {fact.stated.number}: {quote(fact.text, 100)}" for fact in (old, new)],
            block=move.part.block if move.part else None,
            command=command,
            sentences=[fact.quotation for fact in (old, new)],
        )


def _statements(analysis: Analysis, session: Session) -> Iterator[_Statement]:
    thread = session.main
    users = {turn.call.labels.user for turn in thread.turns if turn.call.labels.user}
    if len(users) != 1:
        return
    (user,) = users
    origins = origins_in(analysis, thread)
    changes: dict[str, _Statement] = {}
    memories: dict[str, _Statement] = {}
    for turn in thread.turns:
        for part in analysis.step(turn).arrived:
            for text in () if turn.summariser else filter(is_change, origins.typed_sentences(part)):
                changes.setdefault(text, _Statement(user, turn.ref, text, False))
            for text in memories_in(part):
                memories.setdefault(text, _Statement(user, turn.ref, text, True))
    yield from changes.values()
    yield from memories.values()


def _contradicting_change(changes: list[_Statement], memory: _Statement) -> _Statement | None:
    """Return the user's latest change that contradicts a memory. Within one session, a memory may lag."""
    for change in reversed(changes):
        if confirms(change.text, memory.text):
            return None
        if change.turn.session != memory.turn.session and outdates(change.text, memory.text):
            return change
    return None
