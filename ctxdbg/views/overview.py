"""`inspect`: chooses what to show on the first screen."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.cost.prices import cache_saving, total_cost, turn_cost
from ctxdbg.analysis.cost.rebuilds import rebuild_cost, rebuild_share, rebuilds
from ctxdbg.model import Cost, Event, Finding, Severity, Size, Thread, ThreadRef, Turn, Verdict
from ctxdbg.views.contents import ContentsView, contents_view
from ctxdbg.views.cost import CacheTotals, spending
from ctxdbg.views.timeline import TimelineView, task_of, timeline_view
from ctxdbg.views.turns import TraceView, TurnView, trace_view, turn_view

_MOST_THREADS = 4
_MOST_OCCUPANTS = 3


class ThreadRow(NamedTuple):
    thread: ThreadRef
    task: str
    turns: int
    peak: Size
    cost: Cost | None


class Rebuilds(NamedTuple):
    """How often a cached prefix had to be paid for again."""

    times: int
    cost: Cost | None
    share: float
    """Their share of the input's cost."""


class SummaryView(Struct, frozen=True):
    spending: CacheTotals
    saved: Cost | None
    """What the cache saved. It is negative if writing to the cache cost more than reading from it saved."""
    rebuilds: Rebuilds
    peak: TurnView
    events: Counter[Event]


class OverviewView(Struct, frozen=True):
    trace: TraceView
    sessions: int
    threads: int
    """How many sessions and threads were selected."""
    summary: SummaryView
    contents: ContentsView
    ranking: list[ThreadRow]
    """The most important threads, if there are several."""
    timelines: list[TimelineView]
    verdict: Verdict


def overview_view(
    analysis: Analysis, threads: Sequence[Thread], verdict: Verdict, *, unfold: bool = False
) -> OverviewView:
    ranked = _ranked_threads(analysis, threads, verdict.findings)
    listed = ranked if unfold or len(ranked) == _MOST_THREADS + 1 else ranked[:_MOST_THREADS]
    drawn = threads if unfold else ranked[:1]
    return OverviewView(
        trace=trace_view(analysis.trace),
        sessions=len({thread.session for thread in threads}),
        threads=len(threads),
        summary=_summary(analysis, [turn for thread in threads for turn in thread.turns]),
        contents=contents_view(analysis, threads, 4 * _MOST_OCCUPANTS if unfold else _MOST_OCCUPANTS),
        ranking=[_row(analysis, thread) for thread in listed if len(threads) > 1],
        timelines=[timeline_view(analysis, thread, verdict.findings) for thread in drawn],
        verdict=verdict,
    )


def _summary(analysis: Analysis, turns: list[Turn]) -> SummaryView:
    chosen, sessions = set(turns), dict.fromkeys(turn.session for turn in turns)
    rebuilt = [each for session in sessions for each in rebuilds(analysis, session) if each.turn in chosen]
    share = rebuild_share(analysis, rebuilt, turns) if rebuilt else 0
    return SummaryView(
        spending=spending(analysis, turns),
        saved=total_cost(cache_saving(analysis, turn) for turn in turns),
        rebuilds=Rebuilds(len(rebuilt), rebuild_cost(analysis, rebuilt), share),
        peak=turn_view(analysis, max(turns, key=lambda turn: analysis.size(turn).total)),
        events=Counter(event for turn in turns for event in analysis.events(turn)),
    )


def _row(analysis: Analysis, thread: Thread) -> ThreadRow:
    cost = total_cost(turn_cost(analysis, turn) for turn in thread.turns)
    peak = analysis.size(analysis.peak(thread))
    return ThreadRow(thread.ref, task_of(thread), len(thread.turns), peak, cost)


def _ranked_threads(
    analysis: Analysis, threads: Sequence[Thread], findings: Sequence[Finding]
) -> list[Thread]:
    """Put threads with errors first, then main threads, then those that took the most input."""
    errors: dict[ThreadRef, int] = {}
    for place, finding in enumerate(findings):
        if finding.severity is Severity.ERROR:
            errors.setdefault(finding.turn.thread, place)

    def rank(thread: Thread) -> tuple[int, bool, int]:
        tokens = sum(analysis.size(turn).total for turn in thread.turns)
        return errors.get(thread.ref, len(findings)), not thread.ref.main, -tokens

    return sorted(threads, key=rank)
