"""`replay`: hands out the view of any turn. What takes long is computed before the UI thread asks."""

from collections import defaultdict
from itertools import chain

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import Lister
from ctxdbg.analysis.lifetimes import Hits, search
from ctxdbg.config import Config
from ctxdbg.model import Block, Change, Entry, Finding, Partition, Thread, ThreadRef, Trace, Turn, TurnRef
from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.rewrite.redaction.raw_records import RawRecords
from ctxdbg.tokens.meter import Meters
from ctxdbg.views.diff import DiffView, diff_view
from ctxdbg.views.facts import LedgerView, ledger_view
from ctxdbg.views.turns import TurnView, trace_view, turn_view

__all__ = ["Hits", "Results"]


class Results:
    def __init__(self, trace: Trace, config: Config, records: RawRecords, meters: Meters) -> None:
        self._analysis = Analysis(trace, config, meters)
        self._lister = Lister(self._analysis)
        self.trace = trace
        self.summary = trace_view(trace)
        self.records = records
        self.verdict = run_rules(self._analysis)
        self.turns = list(trace.turns())
        """Thread by thread: the order in which findings and search hits are visited."""
        self.places = {turn: place for place, turn in enumerate(self.turns)}
        self._by_order = {turn.order: turn for turn in self.turns}
        self.findings = sorted(self.verdict.findings, key=lambda f: self.places[self.turn_at(f.turn)])
        self._findings_by_place: defaultdict[TurnRef | ThreadRef, list[Finding]] = defaultdict(list)
        for finding in self.verdict.findings:
            self._findings_by_place[finding.turn].append(finding)
            self._findings_by_place[finding.turn.thread].append(finding)
        for turn in self.turns:
            self.view(turn)
        for thread in trace.threads():
            self.ledger(thread)

    def turn_at(self, ref: TurnRef) -> Turn:
        return self._by_order[ref.order]

    def evidence_of(self, finding: Finding) -> Block | None:
        turn = self.turn_at(finding.turn)
        before = turn.previous.snapshot.blocks() if turn.previous else ()
        blocks = chain(turn.call.reply.blocks or (), turn.snapshot.blocks(), before)
        return finding.block.find_in(blocks) if finding.block else None

    def view(self, turn: Turn) -> TurnView:
        return turn_view(self._analysis, turn)

    def peak(self, thread: Thread) -> TurnView:
        return self.view(self._analysis.peak(thread))

    def entries(self, turn: Turn) -> list[Entry]:
        """The turn's blocks, and at their old places those that it dropped."""
        return self._lister.with_dropped(turn)

    def changes(self, turn: Turn) -> tuple[Change, ...]:
        return self._analysis.step(turn).changes

    def partition_of(self, block: Block) -> Partition:
        return self._analysis.parts(block)[0].partition

    def diff(self, before: Turn, after: Turn) -> DiffView:
        return diff_view(self._analysis, before, after)

    def ledger(self, thread: Thread) -> LedgerView:
        return ledger_view(self._analysis, thread)

    def search(self, text: str) -> Hits:
        return search(self._analysis, text)

    def findings_on(self, place: Turn | Thread) -> list[Finding]:
        """Worst first."""
        return self._findings_by_place.get(place.ref, [])

    def index(self, turn: Turn) -> int:
        """A turn's position in its thread. Its number may be the log's own, with gaps."""
        return self.places[turn] - self.places[turn.thread.turns[0]]

    def counterpart(self, old: Turn) -> Turn | None:
        """Find the turn of an earlier reading again. Later calls may have renamed its thread."""

        def likeness(turn: Turn) -> tuple[bool, bool]:
            same_record = (turn.call.path, turn.call.line) == (old.call.path, old.call.line)
            return same_record, _address(turn) == _address(old)

        best = max(self.turns, key=likeness)
        return best if any(likeness(best)) else None


def _address(turn: Turn) -> tuple[str, str, int]:
    return turn.session.id, turn.thread.name, turn.number
