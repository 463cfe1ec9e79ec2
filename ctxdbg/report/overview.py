"""`inspect`: what was read, the turns, the largest blocks, the findings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.peaks import peak
from ctxdbg.model import Finding, Severity, Thread, Trace
from ctxdbg.report.findings import print_findings, print_not_run, tally
from ctxdbg.report.page import Page, Piece, styled
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES, bar, partition_name
from ctxdbg.report.timeline import print_timeline
from ctxdbg.report.wording import preview, turn_title
from ctxdbg.rules import Verdict
from ctxdbg.text.display import amount, excerpt, plural
from ctxdbg.views.highlights import largest_blocks, ranked_threads

_MOST_TIMELINES = 2
_MOST_THREADS = 6
_MOST_TURNS = 12
_MOST_BLOCKS = 3
_MOST_FINDINGS = 5
_MOST_NOTES = 3


def print_overview(
    page: Page, analysis: Analysis, threads: Sequence[Thread], verdict: Verdict, *, unfold: bool
) -> None:
    print_what_was_read(page, analysis.trace)
    by_thread: defaultdict[Thread, list[Finding]] = defaultdict(list)
    for finding in verdict.findings:
        by_thread[finding.turn.thread].append(finding)
    drawn = threads
    if len(threads) > _MOST_TIMELINES and not unfold:
        ranked = ranked_threads(analysis, threads, verdict.findings)
        _print_threads(page, analysis, ranked, by_thread)
        drawn = ranked[:1]
    most_turns = _MOST_TURNS if len(threads) == 1 else _MOST_TURNS * 2 // 3
    for thread in drawn:
        print_timeline(page, analysis, thread, by_thread[thread], None if unfold else most_turns)
    _print_largest(page, analysis, threads, 4 * _MOST_BLOCKS if unfold else _MOST_BLOCKS)
    silenced = f", {verdict.silenced:,} silenced" if verdict.silenced else ""
    page.heading("Findings", tally(verdict.findings) + silenced)
    print_findings(page, verdict.findings, analysis.trace, None if unfold else _MOST_FINDINGS)
    print_not_run(page, verdict.not_run)


def print_what_was_read(page: Page, trace: Trace) -> None:
    files = trace.files
    name = Path(files[0].path).name if len(files) == 1 else plural(len(files), "file")
    models = Counter(turn.model or "no model named" for turn in trace.turns())
    threads = sum(len(session.threads) for session in trace.sessions)
    facts = [
        _some(Counter(file.format for file in files)),
        plural(models.total(), "call"),
        plural(len(trace.sessions), "session"),
        plural(threads, "thread") if threads > len(trace.sessions) else "",
        _some(models),
        f"{plural(len(trace.skipped), 'line')} skipped" if trace.skipped else "",
    ]
    page.paragraph((name, "bold"), "  ", " · ".join(filter(None, facts)))
    for note in list(dict.fromkeys(note for file in files for note in file.notes))[:_MOST_NOTES]:
        page.paragraph((note, "dim"))


def _some(counts: Counter[str]) -> str:
    names = ", ".join(excerpt(name, 40) for name, _ in counts.most_common(2))
    return names + (f" and {len(counts) - 2} more" if len(counts) > 2 else "")


def _print_threads(
    page: Page, analysis: Analysis, ranked: list[Thread], findings: dict[Thread, list[Finding]]
) -> None:
    listed = ranked if len(ranked) <= _MOST_THREADS + 1 else ranked[:_MOST_THREADS]
    peaks = [analysis.size(peak(analysis, thread)) for thread in listed]
    full = max(size.total for size in peaks)
    rows: list[list[Piece]] = [
        [
            excerpt(thread.session.id, 24),
            excerpt(thread.name, 24),
            f"{len(thread.turns):,}",
            amount(size.total, size.exact),
            bar(size.partitions, full, 16, colour=page.colour),
            _marks(findings[thread]),
        ]
        for thread, size in zip(listed, peaks, strict=True)
    ]
    page.heading("Threads", ("open one with --session and --thread", "dim"))
    page.table(("session", "thread", "turns", "peak", "", "findings"), rows, "<<>><<")
    if len(ranked) > len(listed):
        page.line((f"  ⋮ {len(ranked) - len(listed):,} more; --all shows them", "dim"))


def _marks(findings: list[Finding]) -> Piece:
    counts = Counter(finding.severity for finding in findings)
    return styled(*((f"{counts[s]}{SEVERITY_SIGNS[s]} ", SEVERITY_STYLES[s]) for s in Severity if counts[s]))


def _print_largest(page: Page, analysis: Analysis, threads: Sequence[Thread], most: int) -> None:
    rows: list[list[Piece]] = [
        [
            amount(stay.tokens, analysis.meter(stay.first).exact),
            f"{stay.turns:,}",
            turn_title(stay.first, analysis.trace) if len(threads) > 1 else f"turn {stay.first.number}",
            partition_name(stay.part.partition),
            styled((f"{tool} " if tool else "", "bold"), preview(stay.part)),
        ]
        for stay, tool in largest_blocks(analysis, threads, most)
    ]
    if rows:
        page.heading("Largest blocks")
        page.table(("tokens", "turns", "since", "partition", ""), rows, ">><<<")
