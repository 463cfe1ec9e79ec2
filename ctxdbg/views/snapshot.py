"""`show` and `inspect --turn`: what one turn holds."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.budgets import CapUse, cap_uses
from ctxdbg.analysis.layout import layout, partition_fingerprints
from ctxdbg.analysis.origins.totals import source_totals
from ctxdbg.model import Entry, Partition, Reply, SourceTotal, Turn, Verdict
from ctxdbg.views.turns import TraceView, TurnView, trace_view, turn_view

__all__ = ["CapUse", "SnapshotView", "TurnsView", "snapshot_view", "turns_view"]


class SnapshotView(Struct, frozen=True):
    turn: TurnView
    entries: list[Entry]
    fingerprints: dict[Partition, str]
    budgets: list[CapUse]
    reply: Reply


class TurnsView(Struct, frozen=True):
    """Some turns and their findings. `snapshot` is set if a single turn was asked for."""

    trace: TraceView
    turns: list[TurnView]
    verdict: Verdict
    snapshot: SnapshotView | None
    sources: list[SourceTotal]


def snapshot_view(analysis: Analysis, turn: Turn, only: Collection[Partition] = ()) -> SnapshotView:
    entries = [entry for entry in layout(analysis, turn) if not only or entry.partition in only]
    return SnapshotView(
        turn=turn_view(analysis, turn),
        entries=entries,
        fingerprints=partition_fingerprints(analysis, entries),
        budgets=list(cap_uses(analysis, turn, analysis.config.budgets)),
        reply=turn.call.reply,
    )


def turns_view(analysis: Analysis, turns: Sequence[Turn], verdict: Verdict, *, opened: bool) -> TurnsView:
    snapshot = snapshot_view(analysis, turns[0]) if opened else None
    views = [turn_view(analysis, turn) for turn in turns]
    return TurnsView(trace_view(analysis.trace), views, verdict, snapshot, source_totals(analysis, turns))
