"""The turns on which the provider's usage shows that a cached prefix was paid for anew."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache import cache_use, idle_seconds, shown_cached
from ctxdbg.analysis.cost.prefix import BreakCause
from ctxdbg.analysis.cost.prices import break_cost, total_cost
from ctxdbg.analysis.cost.weights import input_weight, miss_weight
from ctxdbg.model import Cost, Event, Session, Turn


@dataclass(frozen=True, slots=True)
class Rebuild:
    turn: Turn
    tokens: int
    cause: BreakCause
    """`EXPIRED` after an idle gap past the cache's lifetime; `UNEXPLAINED` where the log shows no reason."""
    idle: float | None
    """The seconds since the call whose cache went unused."""
    changed: bool
    """The request differs from the one before, and `cause` says how."""


@memoized
def rebuilds(analysis: Analysis, session: Session) -> list[Rebuild]:
    """Return the rebuilds of all threads, by time. A compaction is none: its prefix is new."""
    found = []
    for thread in session.threads:
        for before, turn in pairwise(thread.turns):
            read = turn.call.reply.usage.cache_read
            if read is None or (unread := shown_cached(turn.previous or before) - read) <= 0:
                continue
            broken = cache_use(analysis, turn).broken
            if broken and Event.COMPACTED not in analysis.step(turn).events:
                idle, changed = idle_seconds(turn.previous or before, turn), broken.parting is not None
                found.append(Rebuild(turn, min(broken.lost, unread), broken.cause, idle, changed))
    return sorted(found, key=lambda rebuild: rebuild.turn.order)


def rebuild_cost(analysis: Analysis, found: Iterable[Rebuild]) -> Cost | None:
    """Return what the rebuilds cost beyond cache hits. None without a price."""
    return total_cost(_cost(analysis, rebuild) for rebuild in found)


def rebuild_share(analysis: Analysis, found: Iterable[Rebuild], turns: Iterable[Turn]) -> float:
    """Return that cost as a share of the input cost of these turns. It needs no prices."""
    extra = sum(miss_weight(rebuild.turn, rebuild.tokens) for rebuild in found)
    return extra / (input_weight(analysis, turns) or 1)


def _cost(analysis: Analysis, rebuild: Rebuild) -> Cost | None:
    broken, cost = cache_use(analysis, rebuild.turn).broken, break_cost(analysis, rebuild.turn)
    return Cost(cost.dollars * rebuild.tokens / broken.lost, cost.estimated) if broken and cost else None
