"""`check`: whether it passed, and why not."""

from collections.abc import Mapping

from msgspec import Struct

from ctxdbg.errors import ExitStatus
from ctxdbg.model import Finding, NotRun
from ctxdbg.pipeline.gate import Outcome
from ctxdbg.pipeline.gate.baseline import known
from ctxdbg.pipeline.gate.recordings import Checked
from ctxdbg.pipeline.gate.regressions import ACCEPT, MEANINGS
from ctxdbg.rules import all_rules
from ctxdbg.views.manual import Manual, manual_of
from ctxdbg.views.turns import TraceView


class CheckView(Struct, frozen=True):
    trace: TraceView
    passed: bool
    findings: list[Finding]
    """Worst first, without those that the baseline knows."""
    failing: set[str]
    """The rules with a finding that fails the check."""
    ran: list[str]
    not_run: Mapping[str, NotRun]
    missed: list[str]
    """The rules that were selected by name and could not run."""
    damaged: bool
    empty_recordings: tuple[str, ...]
    """Each recording in which there was nothing to check, and why."""
    all_empty: bool
    silenced: int
    known: int
    unchecked: tuple[str, ...]
    broken: tuple[str, ...]
    old_baseline: bool
    newer: list[str]
    """The rules with findings that the baseline predates."""
    manuals: dict[str, Manual]
    """The manual of each rule that ran or has a finding."""
    digests: dict[str, str]
    """For each finding's subject, a name that holds no trace text."""


def check_view(outcome: Outcome) -> CheckView:
    findings = outcome.findings
    rules = dict.fromkeys([*outcome.ran, *(finding.rule for finding in findings)])
    return CheckView(
        trace=_trace_view(outcome.checked),
        passed=outcome.status is ExitStatus.DONE,
        findings=findings,
        failing={finding.rule for finding in findings if outcome.fails(finding)},
        ran=outcome.ran,
        not_run=outcome.not_run,
        missed=outcome.missed,
        damaged=outcome.damaged,
        empty_recordings=outcome.empty_recordings,
        all_empty=outcome.all_empty and not any(map(outcome.fails, findings)),
        silenced=outcome.silenced,
        known=outcome.known,
        unchecked=outcome.unchecked,
        broken=outcome.broken,
        old_baseline=outcome.old_baseline,
        newer=sorted({rule for rule, _ in outcome.newer}),
        manuals={rule: _manual(rule) for rule in rules},
        digests={finding.subject: known(finding).subject for finding in findings},
    )


def _trace_view(checked: Checked) -> TraceView:
    sessions = sum(len(recording.sessions) for recording in checked.recordings)
    return TraceView.of(checked.files, checked.skipped, sessions, checked.models, checked.first_turn_numbers)


def _manual(rule: str) -> Manual:
    if rule not in MEANINGS:
        return manual_of(all_rules()[rule])
    severity, summary = MEANINGS[rule]
    return Manual(rule, "baseline", severity, summary, [], "", ACCEPT, [])
