from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import Home, Ledger, ledger
from ctxdbg.model import Finding, Partition, Severity, Turn
from ctxdbg.rules.base import Rule, setting
from ctxdbg.text import plural, quote


@dataclass(frozen=True)
class UnpinnedFact(Rule):
    """The application keeps key facts, but a stated constraint has not reached them.

    The constraint lives only in history, and will go when that is trimmed. It does not fire where
    there is no key-facts block.

    Example: the user asks for long battery life at turn 2, and at turn 5 the block still reads
    `Key facts: ['budget 5000']`.
    """

    id = "unpinned-fact"
    severity = Severity.NOTE
    fix = "Extract constraints into the key facts as they are said, also those with no number in them."

    turns: int = setting(3, "a constraint may take this many turns to reach the key facts")

    def check(self, analysis: Analysis) -> Iterator[Finding]:
        for thread in analysis.trace.threads():
            arrivals = (turn for turn in thread.turns if _brings_key_facts(analysis, turn))
            if since := next(arrivals, None):
                yield from self._overdue(ledger(analysis, thread), since)

    def _overdue(self, book: Ledger, since: Turn) -> Iterator[Finding]:
        turns = book.thread.turns
        places = {turn: place for place, turn in enumerate(turns)}
        for fact in book.facts:
            due = max(places[fact.stated] + self.turns, places[since])
            if fact.binding and due < len(turns):
                mark = book.mark(fact, turns[due])
                if mark and mark.home is Home.HISTORY:
                    yield self.finding(
                        turns[due],
                        f"{quote(fact.wording, 80)}, said at turn {fact.stated.number}, is not in the key"
                        " facts"
                        f" {plural(due - places[fact.stated], 'turn')} later",
                        subject=fact.value,
                        block=mark.part.block if mark.part else None,
                        command=("facts",),
                    )


def _brings_key_facts(analysis: Analysis, turn: Turn) -> bool:
    return any(part.partition is Partition.KEY_FACTS for part in analysis.step(turn).arrived)
