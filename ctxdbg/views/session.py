"""`report`: all of one session, with each distinct block once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import Lister
from ctxdbg.model import Change, Entry, Finding, Kind, Op, Part, Partition, Thread, Turn, Verdict
from ctxdbg.support.text.call_names import target_of
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.similarity import common_start
from ctxdbg.support.text.word_diff import WordSpan, word_diff
from ctxdbg.views.cost import CostView, Spending, cost_view, spending
from ctxdbg.views.facts import LedgerView, ledger_view
from ctxdbg.views.overview import OverviewView, overview_view
from ctxdbg.views.timeline import TimelineView


class BlockView(NamedTuple):
    part: Part
    tool: str
    target: str
    tokens: int
    exact: bool


class ChangeView(NamedTuple):
    op: Op
    block: int
    words: list[WordSpan]
    """Of an edit."""


@dataclass(frozen=True, slots=True)
class TurnContent:
    """Blocks are given by their places in `SessionView.blocks`."""

    blocks: list[range]
    current_input: list[int]
    reply: list[int]
    error: str
    changes: list[ChangeView]
    spending: Spending


@dataclass(frozen=True)
class ThreadView:
    timeline: TimelineView
    contents: list[TurnContent]
    """One for each of the timeline's turns."""
    ledger: LedgerView


@dataclass(frozen=True)
class SessionView:
    overview: OverviewView
    cost: CostView
    threads: list[ThreadView]
    blocks: list[BlockView]
    evidence: list[int | None]
    """For each finding, the block to look at."""


def session_view(analysis: Analysis, threads: Sequence[Thread], verdict: Verdict) -> SessionView:
    overview, table = overview_view(analysis, threads, verdict, unfold=True), _BlockTable(analysis)
    views = [
        ThreadView(timeline, list(map(table.content, thread.turns)), ledger_view(analysis, thread))
        for thread, timeline in zip(threads, overview.timelines, strict=True)
    ]
    cost = cost_view(analysis, [turn for thread in threads for turn in thread.turns])
    return SessionView(overview, cost, views, table.blocks, list(map(table.evidence, verdict.findings)))


class _BlockTable:
    def __init__(self, analysis: Analysis) -> None:
        self.blocks: list[BlockView] = []
        self._analysis, self._lister = analysis, Lister(analysis)
        self._places: dict[Part, int] = {}
        self._entries: list[Entry] = []
        self._shown: list[int] = []
        """The last turn's entries and their places, most of which the next turn shares."""

    def content(self, turn: Turn) -> TurnContent:
        entries, reply = self._lister.entries(turn), turn.call.reply
        shared = common_start(self._entries, entries)
        self._shown[shared:] = [self._place(e.part, e.tool, e.target, turn) for e in entries[shared:]]
        self._entries = entries
        asked = [self._places[entry.part] for entry in entries if entry.partition is Partition.CURRENT_INPUT]
        answered = [
            self._place(part, block.name, target_of(block), turn)
            if block.kind is Kind.TOOL_CALL
            else self._place(part, "", "", turn)
            for block in reply.blocks or ()
            for part in self._analysis.parts(block)
        ]
        changes = [self._change(one, turn) for one in self._analysis.step(turn).changes if turn.previous]
        error = f"{reply.error.status or ''} {reply.error.message}".strip() if reply.error else ""
        return TurnContent(
            _runs(self._shown), asked, answered, error, changes, spending(self._analysis, [turn])
        )

    def evidence(self, finding: Finding) -> int | None:
        block = finding.block and finding.block.find_in(part.block for part in self._places)
        parts = self._analysis.parts(block) if block else ()
        return next((self._places[part] for part in parts if part in self._places), None)

    def _place(self, part: Part, tool: str, target: str, turn: Turn) -> int:
        if (place := self._places.setdefault(part, len(self.blocks))) == len(self.blocks):
            tokens, exact = self._analysis.tokens(part, turn), self._analysis.meter(turn).exact
            self.blocks.append(BlockView(part, tool, target, tokens, exact))
        return place

    def _change(self, change: Change, turn: Turn) -> ChangeView:
        sides = [side.part for side in (change.old, change.new) if side]
        words = word_diff(*(unescape(part.text) for part in sides)) if change.op is Op.EDITED else []
        return ChangeView(change.op, self._place(sides[-1], "", "", turn), words)


def _runs(places: Iterable[int]) -> list[range]:
    """Blocks are numbered as they come, so a snapshot of thousands is a few runs."""
    runs: list[range] = []
    for place in places:
        if runs and runs[-1].stop == place:
            runs[-1] = range(runs[-1].start, place + 1)
        else:
            runs.append(range(place, place + 1))
    return runs
