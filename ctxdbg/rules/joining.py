"""Rules whose fault shows only between two sessions."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.model import Finding
from ctxdbg.rules.base import Hit, Rule
from ctxdbg.rules.merging import one_per_subject

OFFERS_NEEDED = 2
"""The first session to offer a key is its source, and a second shows that the key is common."""


@dataclass(frozen=True)
class JoinedRule(Rule[Hit]):
    """Its hits name what they offer to other sessions and what they seek there, by 64-bit digests.

    So a fleet's hits need not be in memory together: `join` is given a session's hits with those
    of the earliest sessions that offer what it seeks.
    """

    needs_all_files = True

    @abstractmethod
    def offered(self, hit: Hit) -> Iterable[tuple[int, int]]:
        """Each key, with the order of the turn that offers it."""

    @abstractmethod
    def sought(self, hit: Hit) -> Iterable[int]: ...

    @abstractmethod
    def join(self, hits: Sequence[Hit]) -> Iterator[Finding]:
        """Yield each session's own findings. A hit that already is a finding is passed on as it is."""

    def merge(self, hits: Sequence[Hit]) -> Iterator[Finding]:
        return one_per_subject(self.join(hits))
