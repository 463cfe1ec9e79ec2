"""Cache use and cost, added up over turns."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ctxdbg.analysis.core import Analysis
from ctxdbg.cost.cache import cache_use
from ctxdbg.cost.prefix import BreakCause
from ctxdbg.cost.prices import Cost, break_cost, output_tokens, total_cost, turn_cost
from ctxdbg.model import Turn


@dataclass(frozen=True, slots=True)
class Spending:
    turns: int
    input: int
    exact_input: bool
    cacheable: int
    cached: int | None
    """None where no turn's provider said."""
    static_share: float | None
    """Of the turns whose system prompt and tools are in the log."""
    output: int
    exact_output: bool
    cost: Cost | None
    """Of the turns that have a price; None if none has."""
    unpriced: int


@dataclass(frozen=True, slots=True)
class Loss:
    """The cache breaks of one cause."""

    cause: BreakCause
    turns: list[Turn]
    tokens: int
    cost: Cost | None


def spending(analysis: Analysis, turns: Sequence[Turn]) -> Spending:
    uses = [cache_use(analysis, turn) for turn in turns]
    costs = [turn_cost(analysis, turn) for turn in turns]
    cached = [use.cached for use in uses if use.cached is not None]
    whole = sum(use.total for use in uses if use.static is not None)
    return Spending(
        turns=len(turns),
        input=sum(use.total for use in uses),
        exact_input=all(analysis.size(turn).exact for turn in turns),
        cacheable=sum(use.cacheable for use in uses),
        cached=sum(cached) if cached else None,
        static_share=sum(use.static or 0 for use in uses) / whole if whole else None,
        output=sum(output_tokens(analysis, turn) for turn in turns),
        exact_output=all(t.call.reply.usage.output is not None or t.call.reply.error for t in turns),
        cost=total_cost(costs),
        unpriced=costs.count(None),
    )


def losses(analysis: Analysis, turns: Iterable[Turn]) -> list[Loss]:
    """Return the breaks by cause, dearest first."""
    lost: defaultdict[BreakCause, dict[Turn, int]] = defaultdict(dict)
    for turn in sorted(turns, key=lambda turn: turn.order):
        if broken := cache_use(analysis, turn).broken:
            lost[broken.cause][turn] = broken.lost
    found = [
        Loss(
            cause, list(by_turn), sum(by_turn.values()), total_cost(break_cost(analysis, t) for t in by_turn)
        )
        for cause, by_turn in lost.items()
    ]
    return sorted(found, key=lambda loss: (-(loss.cost.dollars if loss.cost else 0), -loss.tokens))


def weight(total: Spending) -> tuple[float, int]:
    """Sorts by cost, and where there is no price by tokens."""
    return total.cost.dollars if total.cost else 0.0, total.input


def telling_turns(analysis: Analysis, turns: Sequence[Turn], most: int) -> set[Turn]:
    """Choose the first two turns, the last, the first break of each cause, and then the dearest."""
    chosen = {*turns[:2], turns[-1], *(loss.turns[0] for loss in losses(analysis, turns))}
    rest = (turn for turn in turns if turn not in chosen)
    dearest = heapq.nlargest(most - len(chosen), rest, key=lambda turn: weight(spending(analysis, [turn])))
    return chosen.union(dearest)
