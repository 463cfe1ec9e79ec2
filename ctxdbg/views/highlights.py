"""Picks what is worth a reader's first screen."""

import heapq
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.lifetimes import Lifetime, lifetimes
from ctxdbg.analysis.peaks import growth, peak
from ctxdbg.model import Event, Finding, Kind, Severity, Thread, Turn
from ctxdbg.tools.runs import UNNAMED, tool_runs

_EVENT_WEIGHTS = {Event.COMPACTED: 8, Event.RESTARTED: 8, Event.SHRANK: 8, Event.FAILED: 6, Event.BRANCHED: 5}
_FINDING_WEIGHTS = {Severity.ERROR: 9, Severity.WARNING: 4, Severity.NOTE: 1}
_ALWAYS = 100


class LargeBlock(NamedTuple):
    lifetime: Lifetime
    tool: str


def notable_turns(analysis: Analysis, thread: Thread, findings: Iterable[Finding], most: int) -> set[Turn]:
    """Choose the ends, the peak, and the turns on which most happened."""
    turns = thread.turns
    top = peak(analysis, thread)
    weights = dict.fromkeys(turns, 0.0)
    met: set[Event] = set()
    for turn in turns:
        events = analysis.events(turn)
        # An event that recurs on every turn, as under a sliding window, is news only the first time.
        weight = max((_EVENT_WEIGHTS.get(event, 0 if event in met else 7) for event in events), default=0)
        met.update(events)
        weights[turn] += weight + 10 * abs(growth(analysis, turn) or 0) / (analysis.size(top).total or 1)
        if weight >= _EVENT_WEIGHTS[Event.COMPACTED] and turn.previous:
            weights[turn.previous] += weight - 1
    for finding in findings:
        if finding.turn in weights:
            weights[finding.turn] += _FINDING_WEIGHTS[finding.severity]
    for turn in turns[:: max(1, len(turns) // 4)]:  # a few even samples show how a quiet thread grows
        weights[turn] += 2
    weights.update(dict.fromkeys((turns[0], top, turns[-1]), _ALWAYS))
    return {turn for turn in heapq.nlargest(most, turns, key=weights.__getitem__) if weights[turn] >= 1}


def ranked_threads(
    analysis: Analysis, threads: Sequence[Thread], findings: Sequence[Finding]
) -> list[Thread]:
    """Put threads with errors first, then main threads, then the largest."""
    errors: dict[Thread, int] = {}
    for place, finding in enumerate(findings):
        if finding.severity is Severity.ERROR:
            errors.setdefault(finding.turn.thread, place)

    def rank(thread: Thread) -> tuple[int, bool, int]:
        size = analysis.size(peak(analysis, thread)).total
        return errors.get(thread, len(findings)), thread.parent is not None, -size

    return sorted(threads, key=rank)


def largest_blocks(analysis: Analysis, threads: Iterable[Thread], most: int) -> list[LargeBlock]:
    distinct = {
        key: lifetime
        for thread in reversed(list(threads))
        for key, lifetime in lifetimes(analysis, thread).items()
    }
    return [
        LargeBlock(lifetime, _tool_of(analysis, lifetime))
        for lifetime in heapq.nlargest(most, distinct.values(), key=lambda lifetime: lifetime.tokens)
    ]


def _tool_of(analysis: Analysis, lifetime: Lifetime) -> str:
    block = lifetime.part.block
    if block.kind is Kind.TOOL_RESULT:
        runs = tool_runs(analysis, lifetime.first.thread)
        return next((run.tool for run in runs if run.result == lifetime.part and run.tool != UNNAMED), "")
    return block.name if block.kind in (Kind.TOOL_CALL, Kind.TOOL_DEFINITION) else ""
