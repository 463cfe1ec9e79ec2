"""Base classes for rules that compare sessions with each other."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ctxdbg.model import Finding
from ctxdbg.rules.base import Rule

Evidence = TypeVar("Evidence")

PUBLISHERS_NEEDED = 2
"""The first session to publish a key is its source, and a second session shows that it is common."""


@dataclass(frozen=True)
class JoinedRule(Rule[Finding | Evidence], Generic[Evidence]):
    """Its scan yields findings, and evidence. The pipeline gives the evidence of all sessions to `join`."""

    @abstractmethod
    def join(self, evidence: Sequence[Evidence]) -> Iterator[Finding]:
        """Yield the findings that the evidence proves, each in the session that has the fault."""


@dataclass(frozen=True)
class IndexedRule(JoinedRule[Evidence]):
    """A rule with too much evidence to hold in memory for a whole fleet.

    Each piece of evidence names the keys that it publishes and the keys that it looks up, as 64-bit digests.
    `join` is then given a session's evidence with that of the earliest sessions that publish its keys.
    """

    @abstractmethod
    def published_keys(self, evidence: Evidence) -> Iterable[tuple[int, int]]:
        """Return each key, with the order of the turn that it comes from."""

    @abstractmethod
    def lookup_keys(self, evidence: Evidence) -> Iterable[int]: ...
