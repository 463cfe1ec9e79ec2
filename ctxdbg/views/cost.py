"""`inspect --cost`: cache use and cost, for each turn and added up."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.cost.cache import cache_use
from ctxdbg.analysis.cost.prefix import BreakCause
from ctxdbg.analysis.cost.prices import has_exact_output, output_tokens, total_cost, turn_cost
from ctxdbg.analysis.cost.weights import break_cost
from ctxdbg.model import Cost, ThreadRef, Turn, TurnRef
from ctxdbg.rules.grouping import grouped
from ctxdbg.views.turns import CallTotals, TraceView, trace_view

_MOST_TABLES = 2
_MOST_THREADS = 6
_MOST_TURNS = 9


class CacheTotals(CallTotals):
    cacheable: int = 0
    static_share: float | None = None
    """The share of the input that is system prompt and tools, on the turns that log them."""


class Loss(Struct, frozen=True):
    """The cache breaks of one cause."""

    cause: BreakCause
    turns: list[TurnRef]
    tokens: int
    cost: Cost | None


class CostRow(Struct, frozen=True):
    """One turn, or a range of turns that is shown as one row."""

    first: int
    last: int
    spending: CacheTotals
    losses: list[Loss]
    failed: bool

    @property
    def lost(self) -> Cost | None:
        return total_cost(loss.cost for loss in self.losses)


class CostTable(Struct, frozen=True):
    thread: ThreadRef
    turns: int
    rows: list[CostRow]
    folded: bool


class CostView(Struct, frozen=True):
    trace: TraceView
    total: CacheTotals
    unpriced_models: list[str]
    threads: int
    ranking: list[tuple[ThreadRef, CacheTotals]]
    """The most expensive threads, if there are too many to give each a table."""
    tables: list[CostTable]
    losses: list[Loss]


def cost_view(analysis: Analysis, turns: Sequence[Turn], *, unfold: bool = False) -> CostView:
    drawn = threads = list(grouped(turns, lambda turn: turn.thread))
    ranked = []
    if len(threads) > _MOST_TABLES:
        totals = ((group, spending(analysis, group)) for group in threads)
        ranked = sorted(totals, key=lambda pair: _cost_key(pair[1]), reverse=True)
        drawn = threads if unfold else [ranked[0][0]]
    most = None if unfold or len(threads) <= _MOST_THREADS + 1 else _MOST_THREADS
    return CostView(
        trace=trace_view(analysis.trace),
        total=spending(analysis, turns),
        unpriced_models=list(dict.fromkeys(t.model for t in turns if turn_cost(analysis, t) is None)),
        threads=len(threads),
        ranking=[(group[0].thread.ref, total) for group, total in ranked[:most]],
        tables=[_table(analysis, group, unfold) for group in drawn],
        losses=losses(analysis, turns),
    )


def _table(analysis: Analysis, turns: list[Turn], unfold: bool) -> CostTable:
    folding = not unfold and len(turns) > 2 * _MOST_TURNS
    shown = _turns_to_show(analysis, turns, _MOST_TURNS) if folding else set(turns)
    rows: list[CostRow] = []
    for visible, run in groupby(turns, shown.__contains__):
        rows += (_row(analysis, some) for some in ([[turn] for turn in run] if visible else [list(run)]))
    return CostTable(turns[0].thread.ref, len(turns), rows, folding)


def _row(analysis: Analysis, turns: list[Turn]) -> CostRow:
    failed = all(turn.call.reply.error for turn in turns)
    total, lost = spending(analysis, turns), losses(analysis, turns)
    return CostRow(turns[0].number, turns[-1].number, total, lost, failed)


def spending(analysis: Analysis, turns: Sequence[Turn]) -> CacheTotals:
    uses = [cache_use(analysis, turn) for turn in turns]
    costs = [turn_cost(analysis, turn) for turn in turns]
    cached = [use.cached for use in uses if use.cached is not None]
    whole = sum(use.total for use in uses if use.static is not None)
    return CacheTotals(
        calls=len(turns),
        input=sum(use.total for use in uses),
        exact_input=all(analysis.size(turn).exact for turn in turns),
        cacheable=sum(use.cacheable for use in uses),
        cached=sum(cached) if cached else None,
        static_share=sum(use.static or 0 for use in uses) / whole if whole else None,
        output=sum(output_tokens(analysis, turn) for turn in turns),
        exact_output=all(has_exact_output(t) or t.call.reply.error for t in turns),
        cost=total_cost(costs),
        unpriced=costs.count(None),
    )


def losses(analysis: Analysis, turns: Iterable[Turn]) -> list[Loss]:
    """Return the breaks by cause, the most expensive first."""
    lost: defaultdict[BreakCause, dict[Turn, int]] = defaultdict(dict)
    for turn in sorted(turns, key=lambda turn: turn.order):
        if broken := cache_use(analysis, turn).broken:
            lost[broken.cause][turn] = broken.lost
    by_cause = [
        Loss(
            cause,
            [turn.ref for turn in by_turn],
            sum(by_turn.values()),
            total_cost(break_cost(analysis, t) for t in by_turn),
        )
        for cause, by_turn in lost.items()
    ]
    return sorted(by_cause, key=lambda loss: (-(loss.cost.dollars if loss.cost else 0), -loss.tokens))


def _cost_key(total: CacheTotals) -> tuple[float, int]:
    """Sorts by cost, and where there is no price by tokens."""
    return total.cost.dollars if total.cost else 0.0, total.input


def _turns_to_show(analysis: Analysis, turns: Sequence[Turn], most: int) -> set[Turn]:
    """Choose the first two turns, the last, the first break of each cause, and then the most expensive."""
    firsts = {loss.turns[0].order for loss in losses(analysis, turns)}
    chosen = {*turns[:2], turns[-1], *(turn for turn in turns if turn.order in firsts)}
    rest = (turn for turn in turns if turn not in chosen)
    costliest = heapq.nlargest(
        most - len(chosen), rest, key=lambda turn: _cost_key(spending(analysis, [turn]))
    )
    return chosen.union(costliest)
