"""The sentences that every format uses, and the plain text format."""

from ctxdbg.model import Finding
from ctxdbg.output.terminal.findings import print_findings, print_not_run, tally
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.wording import late_start, turn_title
from ctxdbg.support.text.display import listed, one_line, plural
from ctxdbg.views.check import CheckView

_MOST_FINDINGS = 12


def headline(view: CheckView) -> str:
    outcome = view.outcome
    calls = view.trace.calls
    findings = (
        tally(outcome.findings) if outcome.findings else "no new findings" if outcome.known else "no findings"
    )
    besides = [(outcome.known, "already in the baseline"), (outcome.silenced, "silenced")]
    counts = "".join(f", {count:,} {what}" for count, what in besides if count)
    verdict = "Passed" if outcome.passed else "Failed"
    return (
        f"{verdict}: {findings}{counts}. {plural(len(outcome.ran), 'rule')} ran on {plural(calls, 'call')}."
    )


def obstacles(view: CheckView) -> list[str]:
    """Return the reasons, other than findings, why the check fails."""
    outcome = view.outcome
    reasons = [
        f"{rule} was selected and could not run: {outcome.not_run[rule].reason}." for rule in outcome.missed
    ]
    reasons += [f"{sentence[0].upper()}{sentence[1:]}." for sentence in outcome.broken]
    if outcome.damaged:
        first, count = view.trace.skipped[0], len(view.trace.skipped)
        where = f"{first.path}:{first.line}: {first.reason}"
        reasons.append(f"{plural(count, 'line')} could not be read ({where}). --allow-skipped accepts that.")
    return [*reasons, _nothing_checked(view)] if outcome.fails_as_empty else reasons


def _nothing_checked(view: CheckView) -> str:
    first, *others = view.outcome.empty_recordings
    besides = f" The same is true of {plural(len(others), 'other file')}." if others else ""
    return f"There was nothing to check in {first}.{besides}"


def remarks(view: CheckView) -> list[str]:
    """Return the warnings that do not fail the check."""
    outcome = view.outcome
    lines = (
        [f"In the baseline, but not checked: {', '.join(outcome.unchecked)}."] if outcome.unchecked else []
    )
    lines += late_start(view.trace)
    if outcome.old_baseline and outcome.failing:
        lines.append(
            "The baseline is old: it was written by ctxdbg 0.1.0, which found less. A new finding may have"
            " been there all along. Read the findings, then write the baseline again with --write-baseline."
        )
    if outcome.newer_rules:
        lines.append(
            f"The baseline is older than {listed(outcome.newer_rules, None)}, so their new findings are only"
            " notes. Read them, then refresh the baseline with --write-baseline."
        )
    if outcome.empty_recordings and outcome.passed:
        lines.append(_nothing_checked(view))
    if view.trace.skipped and not outcome.damaged:
        lines.append(f"{plural(len(view.trace.skipped), 'damaged line')} skipped.")
    return lines


def rules_not_run(view: CheckView) -> list[str]:
    return [
        f"{rule} {'partly' if why.partly else 'not'} run: {why.reason}"
        for rule, why in view.outcome.not_run.items()
    ]


def description(finding: Finding, view: CheckView) -> str:
    lines = [f"{turn_title(finding.turn, view.trace)}: {finding.message}", *finding.evidence]
    return "\n".join(map(one_line, [*lines, f"Fix: {finding.fix}"]))


def print_check(page: Page, view: CheckView, *, unfold: bool = False) -> None:
    outcome = view.outcome
    changes = {rule for rule, manual in view.manuals.items() if manual.group == "baseline"}
    most, with_notes = None if unfold else _MOST_FINDINGS, {*outcome.failing, *outcome.newer_rules, *changes}
    print_findings(page, outcome.findings, view.trace, most, with_notes=with_notes)
    if outcome.findings:
        page.line()
    page.paragraph((headline(view), "bold green" if outcome.passed else "bold red"))
    for sentence in (*obstacles(view), *remarks(view)):
        page.paragraph(sentence, lead="  ")
    print_not_run(page, outcome.not_run)
