"""`show` and `inspect --turn`: what one turn holds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.budgets import cap_uses
from ctxdbg.analysis.layout import layout, partition_fingerprints
from ctxdbg.analysis.origins.totals import source_totals
from ctxdbg.model import Entry, Partition, Reply, SourceTotal, Turn, Verdict
from ctxdbg.views.turns import TraceView, TurnView, trace_view, turn_view


class BudgetUse(NamedTuple):
    name: str
    tokens: int
    limit: int | None
    """None for a share of a window that is unknown."""
    share: float | None
    """Of the usable window, where the cap is given as one."""


@dataclass(frozen=True)
class SnapshotView:
    turn: TurnView
    entries: list[Entry]
    fingerprints: dict[Partition, str]
    budgets: list[BudgetUse]
    reply: Reply


@dataclass(frozen=True)
class TurnsView:
    """Some turns with their findings, and where there is one turn its snapshot."""

    trace: TraceView
    turns: list[TurnView]
    verdict: Verdict
    snapshot: SnapshotView | None
    sources: list[SourceTotal]


def snapshot_view(analysis: Analysis, turn: Turn, only: Collection[Partition] = ()) -> SnapshotView:
    entries = [entry for entry in layout(analysis, turn) if not only or entry.partition in only]
    uses = cap_uses(analysis, turn, analysis.config.budgets)
    return SnapshotView(
        turn=turn_view(analysis, turn),
        entries=entries,
        fingerprints=partition_fingerprints(analysis, entries),
        budgets=[BudgetUse(use.name, use.tokens, use.limit, use.cap.share) for use in uses],
        reply=turn.call.reply,
    )


def turns_view(analysis: Analysis, turns: Sequence[Turn], verdict: Verdict, *, opened: bool) -> TurnsView:
    snapshot = snapshot_view(analysis, turns[0]) if opened else None
    views = [turn_view(analysis, turn) for turn in turns]
    return TurnsView(trace_view(analysis.trace), views, verdict, snapshot, source_totals(analysis, turns))
