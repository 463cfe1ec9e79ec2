"""Calls that are chained to the calls that they continue."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.ingest.threads.evidence import (
    Setup,
    blocks_of,
    clues,
    has_answers,
    opening_blocks,
    summary_in,
)
from ctxdbg.model import Call, History, Role
from ctxdbg.support.text.similarity import terms


class Transfer(NamedTuple):
    giver: Link
    agent: str
    """The name by which the giver called for it."""


class QuoteKind(Enum):
    """What a quoted text was in the call that it comes from."""

    INPUT = auto()
    REPLY = auto()
    TASK = auto()
    """An argument of a tool call that is still waiting for its result."""


class Quoted(NamedTuple):
    """What a request quotes from one lineage."""

    link: Link
    """The latest call that it quotes."""
    kinds: frozenset[QuoteKind]
    texts: int


class Link(Struct, eq=False):
    call: Call
    sent: Call
    """The same call, unless `call` spells out as messages a dialogue that was sent as one string."""
    lineage: Lineage
    previous: Link | None = None
    doubtful: bool = False
    latest_clues: frozenset[str] = frozenset()
    """What this call and its reply added."""
    hand_off: Transfer | None = None
    quotes_its_lineage: bool = False
    """It holds earlier calls only as quotes inside its own text."""
    is_helper: bool = False

    @property
    def order(self) -> int:
        return self.call.order

    @property
    def setup(self) -> Setup:
        return Setup(self.call.request.snapshot)

    @property
    def changes_setup(self) -> bool:
        """True if it takes over the history of a call that had another system prompt or other tools."""
        return self.previous is not None and not self.setup.resembles(self.previous.setup)

    @property
    def history(self) -> History:
        return self.call.request.snapshot.history


class Lineage(Struct, eq=False):
    """Calls that build on each other."""

    setup: Setup
    links: list[Link] = field(default_factory=list)
    host: Lineage | None = None
    """The conversation that it works for, though it shares no history with it."""
    source: Quoted | None = None
    """What its first call quotes, if that is how its host is known."""
    helpers: list[Link] = field(default_factory=list)
    """The calls that borrowed its messages. They are not among `links`."""

    @property
    def has_task(self) -> bool:
        """True if a tool call started it. A summariser may quote a waiting call too, among the replies."""
        if self.source is None or QuoteKind.TASK not in self.source.kinds:
            return False
        return QuoteKind.REPLY not in self.source.kinds or bool(self.links[0].call.request.snapshot.tools)

    def with_hosts(self) -> Iterator[Lineage]:
        """Yield this lineage, its host, the host of that, and so on."""
        lineage: Lineage | None = self
        while lineage:
            yield lineage
            lineage = lineage.host

    @property
    def tip(self) -> Link:
        return self.links[-1]

    @property
    def grows(self) -> bool:
        return len(self.links) > 1 and has_answers(self.tip.history)

    @property
    def resends_its_answers(self) -> bool:
        """Its own answers come back in its history, as a router's or a judge's do not."""
        answer = next((m for m in reversed(self.tip.history) if m.role is Role.ASSISTANT), None)
        said = (clue for link in self.links[:-1] for clue in clues(link.call.reply.blocks or ()))
        return answer is not None and not set(clues(answer.blocks)).isdisjoint(said)


def summarised_by(call: Call, candidates: Iterable[Lineage]) -> Link | None:
    """Return the end of the one conversation that could be the source of the call's summary."""
    snapshot = call.request.snapshot
    if (summary := summary_in(opening_blocks(snapshot))) is None:
        return None
    setup = Setup(snapshot)
    sources = [one for one in candidates if one.setup.resembles(setup) and has_answers(one.tip.history)]
    if len(sources) > 1:
        sources = _named_by(summary, sources)
    return sources[0].tip if len(sources) == 1 else None


def _named_by(summary: str, sources: list[Lineage]) -> list[Lineage]:
    """Keep the conversation whose own words the summary uses, if it clearly is one."""
    wanted = terms(summary)
    used = {
        lineage: wanted & terms(" ".join(clue[:500] for clue in clues(blocks_of(lineage.tip.history))))
        for lineage in sources
    }
    holders = Counter(word for words in used.values() for word in words)
    own = {lineage: sum(holders[word] == 1 for word in words) for lineage, words in used.items()}
    best, rival = sorted(sources, key=own.__getitem__, reverse=True)[:2]
    return [best] if own[best] >= 2 * own[rival] + 2 else sources
