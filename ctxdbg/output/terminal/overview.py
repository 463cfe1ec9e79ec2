"""`inspect`: what was read, what it cost, what filled it, what to do, and the turns."""

from collections import Counter, defaultdict
from pathlib import Path

from ctxdbg.model import Finding, Severity, ThreadRef
from ctxdbg.output.terminal.findings import print_findings, print_not_run, tally
from ctxdbg.output.terminal.page import Page, Piece, styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.output.terminal.summary import print_contents, print_summary
from ctxdbg.output.terminal.timeline import print_timeline
from ctxdbg.output.terminal.wording import dollars, late_start
from ctxdbg.support.text.display import amount, excerpt, listed, plural
from ctxdbg.views.overview import OverviewView
from ctxdbg.views.turns import TraceView

_SCREEN_LINES = 40
_MOST_FINDINGS = 3
_MOST_NOTES = 3
_FEWEST_TURNS, _MOST_TURNS, _SHORT_THREAD = 6, 14, 16
_FLEET_FROM_SESSIONS = 5


def print_overview(page: Page, view: OverviewView, *, unfold: bool) -> None:
    verdict = view.verdict
    print_what_was_read(page, view.trace)
    print_summary(page, view.summary, view.trace)
    print_contents(page, view.contents, view.trace, unfold=unfold)
    silenced = f", {verdict.silenced:,} silenced" if verdict.silenced else ""
    page.heading("Findings", tally(verdict.findings) + silenced)
    print_findings(page, verdict.findings, view.trace, None if unfold else _MOST_FINDINGS)
    print_not_run(page, verdict.not_run, brief=not unfold)
    by_thread: defaultdict[ThreadRef, list[Finding]] = defaultdict(list)
    for finding in verdict.findings:
        by_thread[finding.turn.thread].append(finding)
    if view.ranking:
        _print_threads(page, view, by_thread)
    for timeline in view.timelines:
        room = min(max(_SCREEN_LINES - page.lines - 3, _FEWEST_TURNS), _MOST_TURNS)
        whole = unfold or (view.threads == 1 and len(timeline.turns) <= _SHORT_THREAD)
        print_timeline(page, timeline, by_thread[timeline.thread], None if whole else room)
    if view.sessions >= _FLEET_FROM_SESSIONS:
        page.line()
        page.paragraph(f"To rank the faults of all {view.sessions:,} sessions: ", ("ctxdbg stats", "cyan"))


def print_what_was_read(page: Page, trace: TraceView) -> None:
    name, about, notes = what_was_read(trace)
    page.paragraph((name, "bold"), "  ", about)
    for note in notes:
        page.note(note)


def what_was_read(trace: TraceView) -> tuple[str, str, list[str]]:
    """Return the trace's name, a line that describes it, and the notes from its reader."""
    files = trace.files
    name = Path(files[0].path).name if len(files) == 1 else plural(len(files), "file")
    facts = [
        _some(Counter(file.format for file in files)),
        plural(trace.calls, "call"),
        plural(trace.sessions, "session") if trace.sessions > 1 else "",
        plural(trace.threads, "thread") if trace.threads > trace.sessions else "",
        _some(trace.models),
        f"{plural(len(trace.skipped), 'line')} skipped" if trace.skipped else "",
    ]
    notes = dict.fromkeys(note for file in files for note in file.notes)
    return name, " · ".join(filter(None, facts)), [*late_start(trace), *notes][:_MOST_NOTES]


def _some(counts: Counter[str]) -> str:
    return listed((excerpt(name or "no model named", 40) for name, _ in counts.most_common()), 1)


def _print_threads(page: Page, view: OverviewView, findings: dict[ThreadRef, list[Finding]]) -> None:
    several = view.sessions > 1
    rows: list[list[Piece]] = [
        [
            excerpt(thread.session.id, 24) if several else "",
            excerpt(thread.name, 24),
            f"{turns:,}",
            amount(size.total, size.exact),
            dollars(cost) if cost else "",
            _marks(findings[thread]),
            task,
        ]
        for thread, task, turns, size, cost in view.ranking
    ]
    some = f"{len(rows)} of {view.threads:,}; " if view.threads > len(rows) else ""
    page.heading("Threads", (f"{some}open one with {'--session and ' if several else ''}--thread", "dim"))
    priced = any(row.cost for row in view.ranking)
    titles = ("session" if several else "", "thread", "turns", "peak", "cost" if priced else "", "", "")
    page.table(titles, rows, "<<>>><<")


def _marks(findings: list[Finding]) -> Piece:
    counts = Counter(finding.severity for finding in findings)
    serious = (Severity.ERROR, Severity.WARNING)
    return styled(*((f"{counts[s]}{SEVERITY_SIGNS[s]} ", SEVERITY_STYLES[s]) for s in serious if counts[s]))
