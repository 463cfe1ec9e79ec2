"""The figures by which a policy is judged. Both sides are measured by our own counts and cache model."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.core import memoized
from ctxdbg.analysis.cost.cache import cache_use
from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.cost.prefix import BreakCause
from ctxdbg.analysis.cost.prices import modelled_cost, rates_of
from ctxdbg.model import Event, Partition, Thread, Turn

_MILLION = 1_000_000


class Unlogged(NamedTuple):
    """The start of a request that the log lacks. No policy changes its size or its caching."""

    tokens: int = 0
    cached: bool = False


@memoized
def unlogged_parts(analysis: Analysis, thread: Thread) -> dict[Turn, Unlogged]:
    """A turn with no reported count lacks as much as the last turn before it that has one."""
    last_reported: dict[Turn | None, Turn | None] = {}
    for turn in thread.turns:
        has_count = turn.call.reply.usage.input is not None
        last_reported[turn] = turn if has_count else last_reported.get(turn.previous)
    return {turn: _unlogged(analysis, turn, last_reported[turn]) for turn in thread.turns}


def _unlogged(analysis: Analysis, turn: Turn, reported: Turn | None) -> Unlogged:
    if reported is None or not turn.call.request.missing:
        return Unlogged()
    broken = cache_use(analysis, turn, modelled=True).broken
    cold = turn.previous is None or (broken is not None and broken.cause is BreakCause.EXPIRED)
    return Unlogged(analysis.size(reported).partitions.get(Partition.UNLOGGED, 0), not cold)


class Measures(Struct, frozen=True):
    partitions: Mapping[Partition, int]
    """The input of all turns."""
    peak: int
    exact: bool
    cached: int
    cost: float
    """US dollars, for the calls whose model has a price."""
    unpriced: int
    compactions: int

    @property
    def tokens(self) -> int:
        return sum(self.partitions.values())


def measure(analysis: Analysis, unlogged: Mapping[int, Unlogged]) -> Measures:
    """The keys of `unlogged` are `Turn.order`, which a policy does not change."""
    turns = list(analysis.trace.turns())
    unlogged = {turn.order: unlogged[turn.order] for turn in turns}
    partitions = Counter({Partition.UNLOGGED: sum(part.tokens for part in unlogged.values())})
    for turn in turns:
        partitions.update(analysis.counted(turn).partitions)
    costs = [_cost(analysis, turn, unlogged[turn.order]) for turn in turns]
    read = sum(cache_use(analysis, turn, modelled=True).expected_read for turn in turns)
    return Measures(
        partitions={partition: partitions[partition] for partition in Partition if partitions[partition]},
        peak=max(analysis.counted(turn).tokens + unlogged[turn.order].tokens for turn in turns),
        exact=all(analysis.size(turn).exact for turn in turns),
        cached=read + sum(part.tokens for part in unlogged.values() if part.cached),
        cost=sum(filter(None, costs), 0.0),
        unpriced=costs.count(None),
        compactions=sum(Event.COMPACTED in analysis.step(turn).events for turn in turns),
    )


def _cost(analysis: Analysis, turn: Turn, unlogged: Unlogged) -> float | None:
    cost = modelled_cost(analysis, turn)
    rates = rates_of(analysis, turn, analysis.counted(turn).tokens) if unlogged.tokens else None
    if not (cost and cost.dollars and rates):
        return cost.dollars if cost else None
    cold = rates.cache_write if cache_terms(turn).charges_writes else rates.input
    return cost.dollars + unlogged.tokens * (rates.cache_read if unlogged.cached else cold) / _MILLION
