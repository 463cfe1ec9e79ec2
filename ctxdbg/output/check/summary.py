"""The sentences that every format uses."""

from ctxdbg.model import Finding
from ctxdbg.output.terminal.findings import tally
from ctxdbg.output.terminal.wording import late_start, turn_title
from ctxdbg.support.text.display import listed, one_line, plural
from ctxdbg.views.check import CheckView


def headline(view: CheckView) -> str:
    calls = view.trace.calls
    found = tally(view.findings) if view.findings else "no new findings" if view.known else "no findings"
    besides = [(view.known, "already in the baseline"), (view.silenced, "silenced")]
    counts = "".join(f", {count:,} {what}" for count, what in besides if count)
    verdict = "Passed" if view.passed else "Failed"
    return f"{verdict}: {found}{counts}. {plural(len(view.ran), 'rule')} ran on {plural(calls, 'call')}."


def obstacles(view: CheckView) -> list[str]:
    """Return the reasons, other than findings, why the check fails."""
    reasons = [f"{rule} was selected and could not run: {view.not_run[rule].reason}." for rule in view.missed]
    reasons += [f"{sentence[0].upper()}{sentence[1:]}." for sentence in view.broken]
    if view.damaged:
        first, count = view.trace.skipped[0], len(view.trace.skipped)
        where = f"{first.path}:{first.line}: {first.reason}"
        reasons.append(f"{plural(count, 'line')} could not be read ({where}). --allow-skipped accepts that.")
    return [*reasons, _nothing_checked(view)] if view.all_empty else reasons


def _nothing_checked(view: CheckView) -> str:
    first, *others = view.empty_recordings
    besides = f" The same is true of {plural(len(others), 'other file')}." if others else ""
    return f"There was nothing to check in {first}.{besides}"


def remarks(view: CheckView) -> list[str]:
    """Return the warnings that do not fail the check."""
    lines = [f"In the baseline, but not checked: {', '.join(view.unchecked)}."] if view.unchecked else []
    lines += late_start(view.trace)
    if view.old_baseline and view.failing:
        lines.append(
            "The baseline is old: it was written by ctxdbg 0.1.0, which found less. A new finding may have"
            " been there all along. Read the findings, then write the baseline again with --write-baseline."
        )
    if view.newer:
        lines.append(
            f"The baseline is older than {listed(view.newer, None)}, so their new findings are only notes."
            " Read them, then refresh it with --write-baseline."
        )
    if view.empty_recordings and view.passed:
        lines.append(_nothing_checked(view))
    if view.trace.skipped and not view.damaged:
        lines.append(f"{plural(len(view.trace.skipped), 'damaged line')} skipped.")
    return lines


def rules_not_run(view: CheckView) -> list[str]:
    return [
        f"{rule} {'partly' if why.partly else 'not'} run: {why.reason}" for rule, why in view.not_run.items()
    ]


def description(finding: Finding, view: CheckView) -> str:
    lines = [f"{turn_title(finding.turn, view.trace)}: {finding.message}", *finding.evidence]
    return "\n".join(map(one_line, [*lines, f"Fix: {finding.fix}"]))
