"""Findings for a reader: worst first, each with its evidence, its fix and the next command."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ctxdbg.model import Finding, NotRun, Severity
from ctxdbg.report.page import Page
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.report.wording import next_command, origin, turn_title
from ctxdbg.text.display import plural
from ctxdbg.views.turns import TraceView

_MOST_EVIDENCE = 3


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return (
        ", ".join(plural(counts[severity], severity) for severity in Severity if counts[severity]) or "none"
    )


def print_findings(
    page: Page, findings: Sequence[Finding], trace: TraceView, most: int | None = None
) -> None:
    """Print all findings, or the worst few with a count of the rest."""
    chosen = set(range(len(findings))) if most is None else _worst_of_each_rule(findings, most)
    explained: set[str] = set()
    for position in sorted(chosen):
        finding = findings[position]
        # One rule's findings mostly share their fix, and a short report keeps its room for the errors.
        brief = most is not None and (finding.severity is Severity.NOTE or finding.rule in explained)
        print_finding(page, finding, trace, brief=brief)
        explained.add(finding.rule)
    folded = Counter(finding.rule for position, finding in enumerate(findings) if position not in chosen)
    if folded:
        rest = ", ".join(f"{count:,} {rule}" for rule, count in folded.items())
        page.paragraph((f"and {rest}; --all shows them", "dim"), lead="  ")


def _worst_of_each_rule(findings: Sequence[Finding], most: int) -> set[int]:
    """Within a severity the rules take turns, so that one fault in 500 sessions hides no other."""
    seen: Counter[tuple[str, Severity]] = Counter()
    ranked = []
    for position, finding in enumerate(findings):
        seen[finding.rule, finding.severity] += 1
        repeat = seen[finding.rule, finding.severity]
        if repeat <= most // 2 + 1 or len(findings) <= most:
            ranked.append((finding.severity.rank, repeat, position))
    return {position for *_, position in sorted(ranked)[:most]}


def print_finding(page: Page, finding: Finding, trace: TraceView, *, brief: bool = False) -> None:
    style = SEVERITY_STYLES[finding.severity]
    where = f"  {turn_title(finding.turn, trace)} · {origin(finding.turn)}"
    lead = (f"{SEVERITY_SIGNS[finding.severity]} ", style)
    page.paragraph((finding.rule, style), (f" {finding.severity}", style), (where, "dim"), lead=lead)
    page.paragraph(finding.message, lead="    ")
    if not brief:
        for line in finding.evidence[:_MOST_EVIDENCE]:
            page.paragraph((line, "dim"), lead="    ")
        page.paragraph(finding.fix, lead=("    fix: ", "dim"))
    page.line(("    $ ", "dim"), (next_command(finding, trace), "cyan"))


def print_not_run(page: Page, not_run: Mapping[str, NotRun]) -> None:
    by_lack: defaultdict[NotRun, list[str]] = defaultdict(list)
    for rule, lack in not_run.items():
        by_lack[lack].append(rule)
    for lack, rules in by_lack.items():
        state = "partly run" if lack.partly else "not run"
        page.paragraph((f"{', '.join(rules)} ({lack.reason})", "dim"), lead=(f"  {state}: ", "dim"))
