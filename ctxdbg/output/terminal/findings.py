"""Findings for a reader: worst first, each with its evidence, its fix and the next command."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from ctxdbg.model import Finding, NotRun, Severity
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import SEVERITY_STYLES, severity_sign
from ctxdbg.output.terminal.wording import dollars, experiment_command, next_command, origin, turn_title
from ctxdbg.support.text.display import amount, listed, plural
from ctxdbg.views.turns import TraceView

_MOST_EVIDENCE = {Severity.ERROR: 3, Severity.WARNING: 1, Severity.NOTE: 1}
_MOST_COUNTED = 3
_LEAST_DOLLARS = 0.005


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    counted = (plural(counts[severity], severity) for severity in Severity if counts[severity])
    return ", ".join(counted) or "none"


def print_findings(
    page: Page,
    findings: Sequence[Finding],
    trace: TraceView,
    most: int | None = None,
    *,
    with_notes: Collection[str] = (),
) -> None:
    """Print all findings, or the worst few with a count of the rest. Notes are then only counted.

    `with_notes` names the rules whose notes are printed anyway.
    """
    serious = [f for f in findings if f.severity is not Severity.NOTE or f.rule in with_notes]
    whole = most is None
    shown = findings if most is None else [serious[at] for at in sorted(_worst_of_each_rule(serious, most))]
    explained: set[str] = set()
    for finding in shown:
        print_finding(page, finding, trace, with_fix=whole or finding.fix not in explained, whole=whole)
        explained.add(finding.fix)
    if folded := _count_kinds(findings) - _count_kinds(shown):
        counts = (plural(count, kind) for kind, count in folded.items())
        them = "them" if folded.total() > 1 else "it"
        page.note(f"{'also ' if shown else ''}{listed(counts, _MOST_COUNTED)}; --all shows {them}", "  ")


def _count_kinds(findings: Sequence[Finding]) -> Counter[str]:
    return Counter(f"{finding.rule} {finding.severity}" for finding in findings)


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


def stake(finding: Finding) -> str:
    """Return what a finding costs, in dollars or else in tokens. Both are estimates."""
    if finding.cost and finding.cost.dollars >= _LEAST_DOLLARS:
        return dollars(finding.cost)
    return f"{amount(finding.tokens, exact=False)} tokens" if finding.tokens else ""


def print_finding(
    page: Page, finding: Finding, trace: TraceView, *, with_fix: bool = True, whole: bool = True
) -> None:
    title = (f"{finding.rule} {finding.severity}", SEVERITY_STYLES[finding.severity])
    place = origin(finding.turn) if whole or len(trace.files) > 1 else f"line {finding.turn.line}"
    where = f"  {turn_title(finding.turn, trace)} · {place}"
    at_stake = f"  {stake(finding)}".rstrip()
    page.paragraph(title, (at_stake, "bold"), (where, "dim"), lead=severity_sign(finding.severity))
    page.paragraph(finding.message, lead="    ")
    # The user's own sentences are the finding itself, so none of them is left out.
    for line in finding.evidence[: None if whole or finding.sentences else _MOST_EVIDENCE[finding.severity]]:
        page.note(line, "    ")
    if with_fix:
        page.paragraph(finding.fix, lead=("    fix: ", "dim"))
    page.command(next_command(finding, trace), "    $ ")
    if with_fix and (experiment := experiment_command(finding, trace)):
        page.note("to test whether this changed the answer, fill in and run:", "    ")
        page.command(experiment, "      ")


def print_not_run(page: Page, not_run: Mapping[str, NotRun], *, brief: bool = False) -> None:
    """If `brief`, only name the rules, unless one is broken."""
    if brief and len(set(not_run.values())) > 1 and not any(why.broken for why in not_run.values()):
        rules = ", ".join(f"{rule} (in part)" if why.partly else rule for rule, why in not_run.items())
        page.note(f"{rules}; --all says why", "  rules not run: ")
        return
    for sentence in lack_sentences(not_run):
        state, rest = sentence.split(": ", 1)
        page.note(rest, f"  {state}: ")


def lack_sentences(not_run: Mapping[str, NotRun]) -> list[str]:
    by_reason: defaultdict[NotRun, list[str]] = defaultdict(list)
    for rule, why in not_run.items():
        by_reason[why].append(rule)
    return [
        f"{'partly' if why.partly else 'not'} run: {', '.join(rules)} ({why.reason})"
        for why, rules in by_reason.items()
    ]
