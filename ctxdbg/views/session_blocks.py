"""The blocks of a session's page. Each is listed once, and everything else refers to it by its index."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import Lister
from ctxdbg.analysis.origins.totals import size_by_source
from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.model import BlockRef, Change, Finding, Kind, Op, Part, Partition, Thread, Turn, TurnRef
from ctxdbg.support.text.call_names import target_of
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.word_diff import WordSpan, word_diff


class BlockView(NamedTuple):
    part: Part
    tool: str
    target: str
    tokens: int
    exact: bool
    first_turn: TurnRef


class ChangeView(NamedTuple):
    op: Op
    block: int
    old_block: int | None
    """For an edit, the block as it was before."""
    words: list[WordSpan]
    """For an edit, the words that changed."""


class TurnBlocks(NamedTuple):
    kept: int
    """The snapshot starts with this many blocks of the thread's previous turn."""
    rest: list[range]
    current_input: list[int]
    reply: list[int]
    changes: list[ChangeView]
    summaries: list[int]
    """The summaries that are new on this turn."""


class BlockTable:
    def __init__(self, analysis: Analysis) -> None:
        self.blocks: list[BlockView] = []
        self.indexes: dict[Part, int] = {}
        self._analysis = analysis
        self._by_length: defaultdict[int, list[int]] = defaultdict(list)
        self._turns: dict[int, TurnBlocks] = {}

    def add_thread(self, thread: Thread) -> list[TurnBlocks]:
        lister = Lister(self._analysis)
        return [self._turns.setdefault(turn.order, self._add_turn(turn, lister)) for turn in thread.turns]

    def evidence(self, finding: Finding) -> int | None:
        """Return the block to open for a finding."""
        if not finding.block:
            return None
        same_length = self._by_length[finding.block.length]
        parts = [at for at in same_length if BlockRef.of(self.blocks[at].part.block) == finding.block]
        changes = self._turns[finding.turn.order].changes
        changed = {at for change in changes for at in (change.block, change.old_block)}
        subject = finding.subject.lower()

        # A block may have several sections, and the same text may be in several blocks.
        def relevance(at: int) -> tuple[bool, bool]:
            return subject in unescape(self.blocks[at].part.text).lower(), at in changed

        return max(parts, key=relevance, default=None)

    def largest(self, threads: Sequence[Thread]) -> dict[Hashable, int]:
        """Return the largest block of each partition, each `("tool", name)` and each source."""
        calls = {run.result: run.call for thread in threads for run in tool_runs(self._analysis, thread)}
        turns = {turn.order: turn for thread in threads for turn in thread.turns}
        inputs = {at for turn in self._turns.values() for at in turn.current_input}
        sent = {at for turn in self._turns.values() for indexes in turn.rest for at in indexes}
        largest: dict[Hashable, int] = {}
        for at in sorted(sent, key=lambda at: self.blocks[at].tokens):
            block = self.blocks[at]
            part, turn = block.part, turns[block.first_turn.order]
            keys: list[Hashable] = [
                part.partition,
                *size_by_source(self._analysis, part, calls.get(part), turn),
            ]
            if at in inputs:
                keys.append(Partition.CURRENT_INPUT)
            if part.block.kind is not Kind.TOOL_DEFINITION:
                keys.append(("tool", block.tool))
            largest.update(dict.fromkeys(keys, at))
        return largest

    def _add_turn(self, turn: Turn, lister: Lister) -> TurnBlocks:
        kept = lister.move_to(turn)
        rest = [self._add(entry.part, turn, entry.tool, entry.target) for entry in lister.plain[kept:]]
        current_input = [self.indexes[lister.plain[at].part] for at in lister.input_positions()]
        reply = [
            self._add(part, turn, block.name, target_of(block))
            if block.kind is Kind.TOOL_CALL
            else self._add(part, turn)
            for block in turn.call.reply.blocks or ()
            for part in self._analysis.parts(block)
        ]
        step = self._analysis.step(turn)
        changes = [self._change(change, turn) for change in step.changes if turn.previous]
        summaries = [
            self._add(part, turn)
            for part in step.arrived
            if part.partition is Partition.SUMMARY or part in step.replacement
        ]
        return TurnBlocks(kept, _ranges(rest), current_input, reply, changes, summaries)

    def _add(self, part: Part, turn: Turn, tool: str = "", target: str = "") -> int:
        if (index := self.indexes.setdefault(part, len(self.blocks))) == len(self.blocks):
            tokens, exact = self._analysis.tokens(part, turn), self._analysis.meter(turn).exact
            self.blocks.append(BlockView(part, tool, target, tokens, exact, turn.ref))
            self._by_length[len(part.block.text)].append(index)
        return index

    def _change(self, change: Change, turn: Turn) -> ChangeView:
        sides = [side.part for side in (change.old, change.new) if side]
        if change.op is not Op.EDITED:
            return ChangeView(change.op, self._add(sides[-1], turn), None, [])
        old, new = sides
        words = word_diff(unescape(old.text), unescape(new.text))
        return ChangeView(change.op, self._add(new, turn), self._add(old, turn), words)


def _ranges(indexes: Iterable[int]) -> list[range]:
    """Blocks are numbered in the order of their arrival, so thousands of them make only a few ranges."""
    ranges: list[range] = []
    for index in indexes:
        if ranges and ranges[-1].stop == index:
            ranges[-1] = range(ranges[-1].start, index + 1)
        else:
            ranges.append(range(index, index + 1))
    return ranges
