"""`inspect`: what was read, the turns, the largest blocks, the findings."""

from collections import Counter, defaultdict
from pathlib import Path

from ctxdbg.model import Finding, Severity, ThreadRef
from ctxdbg.report.findings import print_findings, print_not_run, tally
from ctxdbg.report.page import Page, Piece, styled
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES, bar, partition_name
from ctxdbg.report.timeline import print_timeline
from ctxdbg.report.wording import preview, turn_title
from ctxdbg.text.display import amount, excerpt, listed, plural
from ctxdbg.views.overview import OverviewView
from ctxdbg.views.turns import TraceView

_MOST_FINDINGS = 5
_MOST_NOTES = 3


def print_overview(page: Page, view: OverviewView, *, unfold: bool) -> None:
    verdict = view.verdict
    print_what_was_read(page, view.trace)
    by_thread: defaultdict[ThreadRef, list[Finding]] = defaultdict(list)
    for finding in verdict.findings:
        by_thread[finding.turn.thread].append(finding)
    if view.ranking:
        _print_threads(page, view, by_thread)
    for timeline in view.timelines:
        print_timeline(page, timeline, by_thread[timeline.thread])
    _print_largest(page, view)
    silenced = f", {verdict.silenced:,} silenced" if verdict.silenced else ""
    page.heading("Findings", tally(verdict.findings) + silenced)
    print_findings(page, verdict.findings, view.trace, None if unfold else _MOST_FINDINGS)
    print_not_run(page, verdict.not_run)


def print_what_was_read(page: Page, trace: TraceView) -> None:
    files = trace.files
    name = Path(files[0].path).name if len(files) == 1 else plural(len(files), "file")
    facts = [
        _some(Counter(file.format for file in files)),
        plural(trace.calls, "call"),
        plural(trace.sessions, "session"),
        plural(trace.threads, "thread") if trace.threads > trace.sessions else "",
        _some(trace.models),
        f"{plural(len(trace.skipped), 'line')} skipped" if trace.skipped else "",
    ]
    page.paragraph((name, "bold"), "  ", " · ".join(filter(None, facts)))
    for note in list(dict.fromkeys(note for file in files for note in file.notes))[:_MOST_NOTES]:
        page.paragraph((note, "dim"))


def _some(counts: Counter[str]) -> str:
    return listed((excerpt(name or "no model named", 40) for name, _ in counts.most_common()), 2)


def _print_threads(page: Page, view: OverviewView, findings: dict[ThreadRef, list[Finding]]) -> None:
    full = max(row.peak.total for row in view.ranking)
    rows: list[list[Piece]] = [
        [
            excerpt(thread.session.id, 24),
            excerpt(thread.name, 24),
            f"{turns:,}",
            amount(size.total, size.exact),
            bar(size.partitions, full, 16, colour=page.colour),
            _marks(findings[thread]),
        ]
        for thread, turns, size in view.ranking
    ]
    page.heading("Threads", ("open one with --session and --thread", "dim"))
    page.table(("session", "thread", "turns", "peak", "", "findings"), rows, "<<>><<")
    if view.threads > len(rows):
        page.line((f"  ⋮ {view.threads - len(rows):,} more; --all shows them", "dim"))


def _marks(findings: list[Finding]) -> Piece:
    counts = Counter(finding.severity for finding in findings)
    return styled(*((f"{counts[s]}{SEVERITY_SIGNS[s]} ", SEVERITY_STYLES[s]) for s in Severity if counts[s]))


def _print_largest(page: Page, view: OverviewView) -> None:
    rows: list[list[Piece]] = [
        [
            amount(block.tokens, block.exact),
            f"{block.turns:,}",
            turn_title(block.since, view.trace) if view.threads > 1 else f"turn {block.since.number}",
            partition_name(block.part.partition),
            styled((f"{block.tool} " if block.tool else "", "bold"), preview(block.part)),
        ]
        for block in view.largest
    ]
    if rows:
        page.heading("Largest blocks")
        page.table(("tokens", "turns", "since", "partition", ""), rows, ">><<<")
