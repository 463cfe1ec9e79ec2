"""`report`: everything that the page shows about one session."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.model import Thread, Turn, Verdict
from ctxdbg.model.facts import Home
from ctxdbg.views.cost import CacheTotals, CostView, cost_view, spending
from ctxdbg.views.facts import FactView, LedgerView, ledger_view
from ctxdbg.views.overview import OverviewView, overview_view
from ctxdbg.views.session_blocks import BlockTable, BlockView, TurnBlocks
from ctxdbg.views.timeline import TimelineView


class TurnContent(NamedTuple):
    blocks: TurnBlocks
    error: str
    spending: CacheTotals


class ThreadView(NamedTuple):
    timeline: TimelineView
    contents: list[TurnContent]
    """There is one for each of the timeline's turns."""
    ledger: LedgerView
    homes: list[list[tuple[Home | None, int]]]
    """For each of the ledger's facts: where it was, and for how many turns in a row."""


class SessionView(NamedTuple):
    overview: OverviewView
    cost: CostView
    threads: list[ThreadView]
    blocks: list[BlockView]
    evidence: list[int | None]
    """For each finding, the index of the block to open."""
    largest: dict[Hashable, int]
    """The block to open for a partition, a `("tool", name)`, a source or a part."""


def session_view(analysis: Analysis, threads: Sequence[Thread], verdict: Verdict) -> SessionView:
    overview, table = overview_view(analysis, threads, verdict, unfold=True), BlockTable(analysis)
    views = []
    for thread, timeline in zip(threads, overview.timelines, strict=True):
        contents = [
            TurnContent(blocks, _error(turn), spending(analysis, [turn]))
            for turn, blocks in zip(thread.turns, table.add_thread(thread), strict=True)
        ]
        ledger = ledger_view(analysis, thread)
        views.append(ThreadView(timeline, contents, ledger, _homes(ledger)))
    cost = cost_view(analysis, [turn for thread in threads for turn in thread.turns])
    largest = table.largest(threads)
    largest.update(table.indexes.items())
    evidence = [table.evidence(finding) for finding in verdict.findings]
    return SessionView(overview, cost, views, table.blocks, evidence, largest)


def _error(turn: Turn) -> str:
    error = turn.call.reply.error
    return f"{error.status or ''} {error.message}".strip() if error else ""


def _homes(ledger: LedgerView) -> list[list[tuple[Home | None, int]]]:
    """Look a fact up only where it may have moved, because facts times turns would be quadratic."""
    rising: list[list[int]] = []  # Places rise from turn to turn, except where the thread was rewound.
    for turn in ledger.turns:
        if not rising or turn.place < rising[-1][-1]:
            rising.append([])
        rising[-1].append(turn.place)

    def stretches(fact: FactView) -> list[tuple[Home | None, int]]:
        edges = [edge for move in fact.moves for edge in (move.reach.start, move.reach.stop)]
        pieces = (
            (fact.home(places[start]), end - start)
            for places in rising
            for start, end in pairwise(sorted({0, len(places), *(bisect_left(places, at) for at in edges)}))
        )
        by_home = groupby(pieces, key=lambda piece: piece[0])
        return [(home, sum(turns for _, turns in group)) for home, group in by_home]

    return [stretches(fact) for fact in ledger.facts]
