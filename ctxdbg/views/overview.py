"""`inspect`: picks what is worth a reader's first screen."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.lifetimes import Lifetime, lifetimes
from ctxdbg.model import Event, Finding, Kind, Part, Severity, Size, Thread, ThreadRef, TurnRef, Verdict
from ctxdbg.tools.runs import tool_of
from ctxdbg.views.turns import TraceView, TurnView, trace_view, turn_view

_EVENT_WEIGHTS = {Event.COMPACTED: 8, Event.RESTARTED: 8, Event.SHRANK: 8, Event.FAILED: 6, Event.BRANCHED: 5}
_FINDING_WEIGHTS = {Severity.ERROR: 9, Severity.WARNING: 4, Severity.NOTE: 1}
_ALWAYS = 100

_MOST_TIMELINES = 2
_MOST_THREADS = 6
_MOST_TURNS = 12
_MOST_BLOCKS = 3


class ThreadRow(NamedTuple):
    thread: ThreadRef
    turns: int
    peak: Size


@dataclass(frozen=True)
class TimelineView:
    thread: ThreadRef
    turns: list[TurnView]
    peak: TurnView
    notable: set[int] | None
    """The numbers of the turns to show, where there are too many to show all."""


class LargeBlock(NamedTuple):
    part: Part
    tool: str
    tokens: int
    exact: bool
    since: TurnRef
    turns: int


@dataclass(frozen=True)
class OverviewView:
    trace: TraceView
    threads: int
    """How many were selected."""
    ranking: list[ThreadRow]
    """Where there are too many for a timeline each: the first of them."""
    timelines: list[TimelineView]
    largest: list[LargeBlock]
    verdict: Verdict


def overview_view(
    analysis: Analysis, threads: Sequence[Thread], verdict: Verdict, *, unfold: bool = False
) -> OverviewView:
    drawn, listed = threads, []
    if len(threads) > _MOST_TIMELINES and not unfold:
        ranked = _ranked_threads(analysis, threads, verdict.findings)
        drawn, listed = ranked[:1], ranked if len(ranked) <= _MOST_THREADS + 1 else ranked[:_MOST_THREADS]
    most_turns = None if unfold else _MOST_TURNS if len(threads) == 1 else _MOST_TURNS * 2 // 3
    return OverviewView(
        trace=trace_view(analysis.trace),
        threads=len(threads),
        ranking=[ThreadRow(one.ref, len(one.turns), analysis.size(analysis.peak(one))) for one in listed],
        timelines=[timeline_view(analysis, thread, verdict.findings, most_turns) for thread in drawn],
        largest=_largest_blocks(analysis, threads, 4 * _MOST_BLOCKS if unfold else _MOST_BLOCKS),
        verdict=verdict,
    )


def timeline_view(
    analysis: Analysis, thread: Thread, findings: Iterable[Finding] = (), most: int | None = None
) -> TimelineView:
    folding = most is not None and len(thread.turns) > most + most // 2
    notable = _notable_turns(analysis, thread, findings, most) if folding and most else None
    turns = [turn_view(analysis, turn) for turn in thread.turns]
    return TimelineView(thread.ref, turns, turn_view(analysis, analysis.peak(thread)), notable)


def _notable_turns(analysis: Analysis, thread: Thread, findings: Iterable[Finding], most: int) -> set[int]:
    """Choose the ends, the peak, and the turns on which most happened."""
    turns = thread.turns
    top = analysis.peak(thread)
    weights = dict.fromkeys(turns, 0.0)
    met: set[Event] = set()
    for turn in turns:
        events = analysis.events(turn)
        # An event that recurs on every turn, as under a sliding window, is news only the first time.
        weight = max((_EVENT_WEIGHTS.get(event, 0 if event in met else 7) for event in events), default=0)
        met.update(events)
        weights[turn] += weight + 10 * abs(analysis.growth(turn) or 0) / (analysis.size(top).total or 1)
        if weight >= _EVENT_WEIGHTS[Event.COMPACTED] and turn.previous:
            weights[turn.previous] += weight - 1
    by_order = {turn.order: turn for turn in turns}
    for finding in findings:
        if finding.turn.order in by_order:
            weights[by_order[finding.turn.order]] += _FINDING_WEIGHTS[finding.severity]
    for turn in turns[:: max(1, len(turns) // 4)]:  # a few even samples show how a quiet thread grows
        weights[turn] += 2
    weights.update(dict.fromkeys((turns[0], top, turns[-1]), _ALWAYS))
    return {
        turn.number for turn in heapq.nlargest(most, turns, key=weights.__getitem__) if weights[turn] >= 1
    }


def _ranked_threads(
    analysis: Analysis, threads: Sequence[Thread], findings: Sequence[Finding]
) -> list[Thread]:
    """Put threads with errors first, then main threads, then the largest."""
    errors: dict[ThreadRef, int] = {}
    for place, finding in enumerate(findings):
        if finding.severity is Severity.ERROR:
            errors.setdefault(finding.turn.thread, place)

    def rank(thread: Thread) -> tuple[int, bool, int]:
        size = analysis.size(analysis.peak(thread)).total
        return errors.get(thread.ref, len(findings)), thread.parent is not None, -size

    return sorted(threads, key=rank)


def _largest_blocks(analysis: Analysis, threads: Iterable[Thread], most: int) -> list[LargeBlock]:
    distinct = {
        key: lifetime
        for thread in reversed(list(threads))
        for key, lifetime in lifetimes(analysis, thread).items()
    }
    largest = heapq.nlargest(most, distinct.values(), key=lambda lifetime: lifetime.tokens)
    return [_large_block(analysis, lifetime) for lifetime in largest]


def _large_block(analysis: Analysis, lifetime: Lifetime) -> LargeBlock:
    part, first = lifetime.part, lifetime.first
    defines = part.block.kind is Kind.TOOL_DEFINITION
    tool = part.block.name if defines else tool_of(analysis, first.thread, part)
    return LargeBlock(part, tool, lifetime.tokens, analysis.meter(first).exact, first.ref, lifetime.turns)
