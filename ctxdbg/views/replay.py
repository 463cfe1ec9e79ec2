"""`replay`: the view of any turn. Slow results are computed before the screen asks for them."""

from collections import defaultdict
from itertools import chain
from typing import Self

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import Lister
from ctxdbg.analysis.lifetimes import Hits, search
from ctxdbg.config import Config
from ctxdbg.model import (
    Block,
    Change,
    Entry,
    Finding,
    Part,
    Partition,
    Thread,
    ThreadRef,
    Trace,
    Turn,
    TurnRef,
    Verdict,
    replace,
)
from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.rewrite.redaction.raw_records import RawRecords
from ctxdbg.views.diff import DiffView, diff_view
from ctxdbg.views.facts import LedgerView, ledger_view
from ctxdbg.views.timeline import prompt_of
from ctxdbg.views.turns import TurnView, trace_view, turn_view

__all__ = ["Hits", "Results"]


class Results:
    """With `old_verdict`, the rules are not run, and the findings of an earlier reading are shown."""

    def __init__(self, analysis: Analysis, records: RawRecords, old_verdict: Verdict | None = None) -> None:
        self._analysis = analysis
        self._lister = Lister(analysis)
        self.trace = analysis.trace
        self.summary = trace_view(self.trace)
        self.records = records
        self.turns = list(self.trace.turns())
        """Thread by thread. Findings and search hits are visited in this order."""
        self.places = {turn: place for place, turn in enumerate(self.turns)}
        self._by_order = {turn.order: turn for turn in self.turns}
        self.is_checked = old_verdict is None
        if old_verdict is None:
            self.verdict = run_rules(analysis)
            for thread in self.trace.threads():
                self.ledger(thread)
        else:
            refs = {turn.ref for turn in self.turns}
            self.verdict = replace(old_verdict, findings=[f for f in old_verdict.findings if f.turn in refs])
        self.findings = sorted(self.verdict.findings, key=lambda f: self.places[self.turn_at(f.turn)])
        self._findings_by_place: defaultdict[TurnRef | ThreadRef, list[Finding]] = defaultdict(list)
        for finding in self.verdict.findings:
            self._findings_by_place[finding.turn].append(finding)
            self._findings_by_place[finding.turn.thread].append(finding)
        for turn in self.turns:
            self.view(turn)

    @classmethod
    def of(cls, trace: Trace, config: Config) -> Self:
        return cls(Analysis(trace, config), RawRecords())

    def extended(self, trace: Trace) -> Self:
        """Return the results for the same trace with more calls. This is quick, because no rule is run."""
        return type(self)(self._analysis.after_growth(trace), self.records, self.verdict)

    def checked(self) -> Self:
        return type(self)(self._analysis, self.records)

    def prompt_of(self, turn: Turn) -> Part | None:
        return prompt_of(self._analysis, turn)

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
        """Return the turn's blocks. The blocks that it dropped are included, at their old places."""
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
        """Return the findings, worst first."""
        return self._findings_by_place.get(place.ref, [])

    def index(self, turn: Turn) -> int:
        """Return a turn's position in its thread. Turn numbers can come from the log, and have gaps."""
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
