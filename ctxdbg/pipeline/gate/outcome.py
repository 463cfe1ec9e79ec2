"""Decides whether a check passes."""

from collections.abc import Mapping

from msgspec import Struct

from ctxdbg.errors import ExitStatus
from ctxdbg.ingest.formats.registry import reader_plugins
from ctxdbg.model import Finding, NotRun, Severity, replace
from ctxdbg.pipeline.gate.baseline import VERSION, Baseline
from ctxdbg.pipeline.gate.recordings import Checked
from ctxdbg.pipeline.gate.regressions import BaselineComparison, compare_with
from ctxdbg.rules.catalogue import rule_plugins
from ctxdbg.rules.engine import worst_first
from ctxdbg.support.text.display import without_quotes


class CheckOutcome(Struct, frozen=True):
    findings: list[Finding]
    """The most severe come first. Findings that the baseline has are left out."""
    fail_on: Severity
    ran: list[str]
    not_run: Mapping[str, NotRun]
    missed: list[str]
    """The rules that were selected by name and could not run."""
    damaged: bool
    """Lines were skipped, and that was not allowed."""
    silenced: int = 0
    known: int = 0
    unchecked: tuple[str, ...] = ()
    newer: frozenset[tuple[str, int]] = frozenset()
    """The rules and revisions that have findings but are newer than the baseline. These never fail."""
    broken: tuple[str, ...] = ()
    """An error message for each plug-in or judge that could not be used."""
    empty_recordings: tuple[str, ...] = ()
    """Each recording in which there was nothing to check, and why."""
    all_empty: bool = False
    old_baseline: bool = False
    """The baseline has an older format, so a new finding may be an old fault that was not detected then."""

    def fails(self, finding: Finding) -> bool:
        is_newer_than_baseline = (finding.rule, finding.revision) in self.newer
        return finding.severity.rank <= self.fail_on.rank and not is_newer_than_baseline

    @property
    def failing(self) -> set[str]:
        """The rules with a finding that fails the check."""
        return {finding.rule for finding in self.findings if self.fails(finding)}

    @property
    def newer_rules(self) -> list[str]:
        return sorted({rule for rule, _ in self.newer})

    @property
    def fails_as_empty(self) -> bool:
        return self.all_empty and not self.failing

    @property
    def passed(self) -> bool:
        return self.status is ExitStatus.DONE

    @property
    def status(self) -> ExitStatus:
        if self.broken:
            return ExitStatus.USAGE
        if self.damaged or self.fails_as_empty:
            return ExitStatus.INPUT
        return ExitStatus.FAULTS if self.missed or self.failing else ExitStatus.DONE

    def without_excerpts(self) -> "CheckOutcome":
        return replace(self, findings=[_without_excerpts(finding) for finding in self.findings])


def judge(checked: Checked, baseline: Baseline | None = None) -> CheckOutcome:
    verdict, settings = checked.verdict, checked.config.check
    comparison = compare_with(baseline, checked) if baseline else BaselineComparison(new=verdict.findings)
    rule_errors = [not_run.reason for not_run in verdict.not_run.values() if not_run.broken]
    reasons = [(recording.name, recording.nothing_to_check) for recording in checked.recordings]
    return CheckOutcome(
        findings=worst_first([*comparison.new, *map(_as_refresh_note, comparison.newer)]),
        fail_on=settings.fail_on or (Severity.WARNING if baseline else Severity.ERROR),
        ran=verdict.ran,
        not_run=verdict.not_run,
        missed=[rule for rule in settings.select if rule in verdict.not_run and rule not in verdict.ran],
        damaged=bool(checked.skipped) and not settings.allow_skipped,
        silenced=verdict.silenced,
        known=len(comparison.known),
        unchecked=tuple(comparison.unchecked),
        newer=frozenset((finding.rule, finding.revision) for finding in comparison.newer),
        broken=(*rule_plugins().broken, *reader_plugins().broken, *rule_errors),
        empty_recordings=tuple(f"{name}: {reason}" for name, reason in reasons if reason),
        all_empty=all(reason for _, reason in reasons),
        old_baseline=baseline is not None and baseline.version < VERSION,
    )


def _as_refresh_note(finding: Finding) -> Finding:
    if finding.severity is Severity.NOTE:
        return finding
    reason = (
        f"the baseline is older than the check for this {finding.severity}; refresh it with --write-baseline"
    )
    return replace(finding, severity=Severity.NOTE, evidence=(reason, *finding.evidence))


def _without_excerpts(finding: Finding) -> Finding:
    searches = finding.command[:1] == ("why",)  # The argument of `why` is trace text.
    return replace(
        finding,
        message=without_quotes(finding.message),
        fix=without_quotes(finding.fix),
        evidence=tuple(map(without_quotes, finding.evidence)),
        sentences=(),
        target=None,
        command=("inspect", "--turn", str(finding.turn.number)) if searches else finding.command,
    )
