"""The types that the linker builds: a link is a call, and a lineage is a chain of links."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.ingest.threads.evidence import (
    Setup,
    clues,
    has_answers,
)
from ctxdbg.model import Call, History, Role


class Transfer(NamedTuple):
    """A hand-off from one agent to another."""

    giver: Link
    agent: str
    """The name of the agent that takes over, as the giver's tool call spelled it."""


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
    """How many different texts it quotes."""


class Link(Struct, eq=False):
    """A call, with the call that it continues."""

    call: Call
    """The call to compare. A dialogue that was sent as one string is split into messages here."""
    sent: Call
    """The call as it was sent."""
    lineage: Lineage
    previous: Link | None = None
    doubtful: bool = False
    latest_clues: frozenset[str] = frozenset()
    """The clues that this call and its reply added."""
    hand_off: Transfer | None = None
    quotes_its_lineage: bool = False
    """True if it holds the earlier calls only as quotes inside its text, and not as messages."""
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
    """For a helper or a sub-agent: the conversation that it works for. They share no history."""
    source: Quoted | None = None
    """What its first call quotes, if that is how its host is known."""
    helpers: list[Link] = field(default_factory=list)
    """The calls that borrowed its messages. They are not among `links`."""

    @property
    def has_task(self) -> bool:
        """True if a tool call started it. A summariser that quotes a tool call does not count."""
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
        """The latest call."""
        return self.links[-1]

    @property
    def grows(self) -> bool:
        return len(self.links) > 1 and has_answers(self.tip.history)

    @property
    def resends_its_answers(self) -> bool:
        """True if its history holds its earlier answers. A router's or a judge's history does not."""
        answer = next((m for m in reversed(self.tip.history) if m.role is Role.ASSISTANT), None)
        said = (clue for link in self.links[:-1] for clue in clues(link.call.reply.blocks or ()))
        return answer is not None and not set(clues(answer.blocks)).isdisjoint(said)
