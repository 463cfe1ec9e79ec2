"""Runs the rules on a session, grades what they find, and groups it.

The user's severities and silences are applied here, and nowhere else.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config, bind
from ctxdbg.model import Finding, Session, Severity, replace
from ctxdbg.rules.base import Coverage, Rule
from ctxdbg.rules.catalogue import all_rules, failure_of, rule_named
from ctxdbg.rules.grading import Waste, graded
from ctxdbg.rules.joining import JoinedRule

Configured = tuple[Rule[Any], Severity | None]
"""A rule with its settings, and the severity that the user gave it."""

_URGENCY = {"isolation": 0, "memory": 1, "agents": 2, "budget": 3, "tools": 4}
_FULL_COVERAGE = Coverage(True)


class Scan(Struct):
    """What the rules yielded for one session, by rule id. A rule that yielded nothing is left out."""

    hits: dict[str, list[Any]] = field(default_factory=dict)
    evidence: dict[str, list[Any]] = field(default_factory=dict)
    """For `JoinedRule.join`. The pipeline turns it into further hits."""
    coverage: dict[str, list[Coverage]] = field(default_factory=dict)

    @property
    def broken(self) -> bool:
        return any(coverage.broken for coverages in self.coverage.values() for coverage in coverages)

    def update(self, other: "Scan") -> None:
        """Add what other rules yielded for the same session."""
        self.hits |= other.hits
        self.evidence |= other.evidence
        self.coverage |= other.coverage


class Merged(NamedTuple):
    findings: list[Finding]
    silenced: int
    failures: dict[str, str]
    """By rule id: why a plug-in's `merge` failed."""


class _Override(Struct, frozen=True):
    severity: Severity | None = None


def configured_rules(config: Config, only: Iterable[str] | None = None) -> list[Configured]:
    """Return the selected rules, or those of them that are named."""
    wanted = set(all_rules() if only is None else only)
    silenced = (silence.rule for silence in config.silence)
    for rule_id in (*config.rules, *config.check.select, *config.check.ignore, *silenced):
        rule_named(rule_id)
    rules = []
    for rule_id, rule_class in all_rules().items():
        table, where = dict(config.rules.get(rule_id, {})), f"rules.{rule_id}"
        severity = None
        if "severity" in table:
            severity = bind(_Override, {"severity": table.pop("severity")}, where).severity
        rule = bind(rule_class, table, where) if table else rule_class()
        asked = rule_class.runs_unasked(config) or rule_id in (*config.check.select, *(only or ()))
        if asked and config.check.selects(rule_id) and rule_id in wanted:
            rules.append((rule, severity))
    return rules


def without_note_rules(config: Config) -> Config:
    """Leave out the rules that only give notes, for a report that lists none. They take time."""
    note_rules = (
        rule.id
        for rule in all_rules().values()
        if rule.only_notes and rule.id not in (*config.rules, *config.check.select)
    )
    return replace(config, check=replace(config.check, ignore=(*config.check.ignore, *note_rules)))


def scan_session(analysis: Analysis, session: Session, rules: Iterable[Rule[Any]]) -> Scan:
    scan = Scan()
    for rule in rules:
        try:
            items = list(rule.scan(analysis, session))
        except Exception as error:
            items = [Coverage(False, failure_of(rule, error), broken=True)]
        coverages = [item for item in items if isinstance(item, Coverage)]
        if any(coverage != _FULL_COVERAGE for coverage in coverages):
            scan.coverage[rule.id] = coverages
        for item in items:
            if not isinstance(item, Coverage):
                hit = graded(item, analysis.config) if isinstance(item, Waste) else item
                is_evidence = isinstance(rule, JoinedRule) and not isinstance(hit, Finding)
                (scan.evidence if is_evidence else scan.hits).setdefault(rule.id, []).append(hit)
    return scan


def merge_hits(hits: Mapping[str, Sequence[Any]], rules: Iterable[Configured], config: Config) -> Merged:
    """Turn the hits of one or more sessions into findings."""
    findings: list[Finding] = []
    failures = {}
    for rule, severity in rules:
        try:
            merged = list(rule.merge(hits[rule.id])) if rule.id in hits else []
            counted = (finding for finding in merged if not (finding.turn.aside and rule.compares_turns))
            findings += (_with_severity(finding, rule, severity) for finding in counted)
        except Exception as error:
            failures[rule.id] = failure_of(rule, error)
    shown = [finding for finding in findings if not _is_silenced(finding, config)]
    return Merged(worst_first(shown), len(findings) - len(shown), failures)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sort by severity, then put leaks and memory faults before waste, then sort by cost."""

    def rank(finding: Finding) -> tuple[float, ...]:
        stake = -(finding.cost.dollars if finding.cost else 0), -finding.tokens
        return finding.severity.rank, _urgency(all_rules().get(finding.rule)), *stake, finding.turn.order

    return sorted(findings, key=rank)


def _urgency(rule: type[Rule[Any]] | None) -> int:
    if rule is None:
        return 0
    return _URGENCY.get(rule.group, 0) if rule.severity is Severity.ERROR else len(_URGENCY)


def _with_severity(finding: Finding, rule: Rule[Any], severity: Severity | None) -> Finding:
    if rule.compares_turns and finding.turn.doubtful:
        doubt = "The log has no session ids, so ctxdbg guessed that this turn continues the previous one."
        return replace(finding, severity=Severity.NOTE, evidence=(*finding.evidence, doubt))
    return replace(finding, severity=severity) if severity else finding


def _is_silenced(finding: Finding, config: Config) -> bool:
    return any(silence.covers(finding.rule, finding.tool, finding.turn.path) for silence in config.silence)
