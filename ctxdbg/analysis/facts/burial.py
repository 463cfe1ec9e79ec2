"""Whether a text lies in the middle of a long context, where models recall least."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.facts.context import is_prose
from ctxdbg.analysis.facts.copies import Finder
from ctxdbg.analysis.facts.fact import Fact, Home, Status
from ctxdbg.analysis.facts.ledger import Ledger
from ctxdbg.analysis.facts.setting import today_at
from ctxdbg.analysis.layout import Entry, layout
from ctxdbg.model import Partition, Turn

LONG_CONTEXT = 16_000
_RECHECK_AT = 0.1


class Located(NamedTuple):
    entry: Entry
    start: float
    """The share of the context's tokens that come before it."""
    end: float

    def depth(self, offset: int | None = None) -> float:
        """Return how far into the context a character of this part is; by default its middle one."""
        share = 0.5 if offset is None else offset / max(len(self.entry.part.text), 1)
        return self.start + (self.end - self.start) * share


class Burial(NamedTuple):
    fact: Fact
    copy: Located


def locate(analysis: Analysis, turn: Turn) -> list[Located]:
    """What the log leaves out is the system prompt, the tools or older history, so it comes first."""
    entries, size = layout(analysis, turn), analysis.size(turn)
    position = size.partitions.get(Partition.UNLOGGED, 0) / max(size.total, 1)
    per_token = (1 - position) / max(sum(entry.tokens for entry in entries), 1)
    located = []
    for entry in entries:
        located.append(Located(entry, position, position + entry.tokens * per_token))
        position = located[-1].end
    return located


def in_the_middle(depths: Iterable[float]) -> bool:
    return all(0.25 <= depth <= 0.75 for depth in depths)


def first_burials(analysis: Analysis, book: Ledger, least_tokens: int) -> tuple[Turn, list[Burial]] | None:
    """Find the first turn on which a constraint is buried.

    Laying a turn out costs its whole length, so only turns whose size has moved by a tenth are
    tried, and then those that were passed over just before a hit.
    """
    binding = [fact for fact in book.facts if fact.binding]
    long = [turn for turn in book.thread.turns if binding and analysis.size(turn).total >= least_tokens]
    passed: list[Turn] = []
    tried = 0
    for turn in long:
        passed.append(turn)
        total = analysis.size(turn).total
        if abs(total - tried) >= _RECHECK_AT * tried or turn is long[-1]:
            if any(_burials(analysis, book, binding, turn)):
                found = ((one, list(_burials(analysis, book, binding, one))) for one in passed)
                return next(pair for pair in found if pair[1])
            tried, passed = total, []
    return None


def _burials(analysis: Analysis, book: Ledger, facts: list[Fact], turn: Turn) -> Iterator[Burial]:
    homes = ((fact, book.home(fact, turn)) for fact in facts)
    exposed = [
        fact for fact, home in homes if home and home.status is Status.KEPT and home is not Home.KEY_FACTS
    ]
    prose = [one for one in locate(analysis, turn) if is_prose(one.entry.part)] if exposed else []
    finder = Finder(analysis, today_at(turn))
    for fact in exposed:
        copies = [one for one in prose if finder.holds(one.entry.part, fact.statement)]
        if copies and in_the_middle(copy.depth() for copy in copies):
            yield Burial(fact, copies[0])
