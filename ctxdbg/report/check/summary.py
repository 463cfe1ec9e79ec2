"""The sentences that every format uses."""

from ctxdbg.errors import ExitStatus
from ctxdbg.gate import Outcome
from ctxdbg.gate.regressions import MEANINGS
from ctxdbg.model import Finding
from ctxdbg.report.findings import tally
from ctxdbg.report.manual import manual_of
from ctxdbg.report.wording import turn_title
from ctxdbg.rules import all_rules
from ctxdbg.text.display import plural


def headline(outcome: Outcome) -> str:
    calls = sum(len(thread.turns) for thread in outcome.trace.threads())
    found = (
        tally(outcome.findings) if outcome.findings else "no new findings" if outcome.known else "no findings"
    )
    besides = [(outcome.known, "known from the baseline"), (outcome.silenced, "silenced")]
    counts = "".join(f", {count:,} {what}" for count, what in besides if count)
    verdict = "Passed" if outcome.status is ExitStatus.DONE else "Failed"
    return f"{verdict}: {found}{counts}. {plural(len(outcome.ran), 'rule')} ran on {plural(calls, 'call')}."


def obstacles(outcome: Outcome) -> list[str]:
    """Why the check fails, apart from its findings."""
    reasons = [
        f"{rule} was selected and could not run: {outcome.not_run[rule].reason}." for rule in outcome.missed
    ]
    if outcome.damaged:
        first, count = outcome.trace.skipped[0], len(outcome.trace.skipped)
        where = f"{first.path}:{first.line}: {first.reason}"
        reasons.append(
            f"{plural(count, 'line')} could not be read ({where}). To accept that: --allow-skipped."
        )
    return reasons


def remarks(outcome: Outcome) -> list[str]:
    """What a reader should know although it fails nothing."""
    lines = (
        [f"In the baseline, but not checked: {', '.join(outcome.unchecked)}."] if outcome.unchecked else []
    )
    if outcome.trace.skipped and not outcome.damaged:
        lines.append(f"{plural(len(outcome.trace.skipped), 'damaged line')} skipped.")
    return lines


def lacks(outcome: Outcome) -> list[str]:
    return [
        f"{rule} {'partly' if lack.partly else 'not'} run: {lack.reason}"
        for rule, lack in outcome.not_run.items()
    ]


def description(finding: Finding, outcome: Outcome) -> str:
    lines = [f"{turn_title(finding.turn, outcome.trace)}: {finding.message}", *finding.evidence]
    return "\n".join([*lines, f"Fix: {finding.fix}"])


def meaning(rule: str) -> str:
    return MEANINGS.get(rule) or manual_of(all_rules()[rule]).summary
