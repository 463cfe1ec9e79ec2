"""A trace with all that the panes will ask of it, computed before the UI thread sees it."""

from collections import defaultdict

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import Lister
from ctxdbg.facts import ledger
from ctxdbg.model import Finding, Thread, Turn
from ctxdbg.redaction.raw_records import RawRecords
from ctxdbg.rules import run_rules


class Results:
    def __init__(self, analysis: Analysis, records: RawRecords) -> None:
        self.analysis = analysis
        self.trace = analysis.trace
        self.records = records
        self.lister = Lister(analysis)
        self.verdict = run_rules(analysis)
        self.turns = list(self.trace.turns())
        """Thread by thread: the order in which findings and search hits are visited."""
        self.places = {turn: place for place, turn in enumerate(self.turns)}
        self.findings = sorted(self.verdict.findings, key=lambda finding: self.places[finding.turn])
        self._findings_by_place: defaultdict[Turn | Thread, list[Finding]] = defaultdict(list)
        for finding in self.verdict.findings:
            self._findings_by_place[finding.turn].append(finding)
            self._findings_by_place[finding.turn.thread].append(finding)
        for turn in self.turns:
            analysis.events(turn)
            analysis.window(turn)
        for thread in self.trace.threads():
            ledger(analysis, thread)

    def findings_on(self, place: Turn | Thread) -> list[Finding]:
        """Worst first."""
        return self._findings_by_place.get(place, [])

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
