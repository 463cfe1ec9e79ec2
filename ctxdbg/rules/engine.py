"""Runs the rules, and applies the user's severities and silences in one place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config, bind
from ctxdbg.model import Finding, NotRun, Session, Severity, Turn, Verdict
from ctxdbg.rules.base import Coverage, Rule
from ctxdbg.rules.catalogue import all_rules, failure_of, rule_named
from ctxdbg.rules.scanning import Scan, scan_session, scan_trace

Configured = tuple[Rule[Any], Severity | None]
"""A rule with its settings, and the severity that the user gave it."""

_URGENCY = {"isolation": 0, "memory": 1, "agents": 2, "budget": 3, "tools": 4}


@dataclass(frozen=True)
class _Override:
    severity: Severity | None = None


def configured_rules(config: Config, only: Iterable[str] | None = None) -> list[Configured]:
    """Return the selected rules, or those of them that are named."""
    wanted = set(all_rules() if only is None else only)
    silenced = (silence.rule for silence in config.silence)
    for rule_id in (*config.rules, *config.check.select, *config.check.ignore, *silenced):
        rule_named(rule_id)
    rules = []
    for rule_id, shape in all_rules().items():
        table, where = dict(config.rules.get(rule_id, {})), f"rules.{rule_id}"
        override = bind(_Override, {"severity": table.pop("severity")} if "severity" in table else {}, where)
        rule = bind(shape, table, where) if table else shape()
        asked = shape.runs_unasked(config) or rule_id in (*config.check.select, *(only or ()))
        if asked and config.check.selects(rule_id) and rule_id in wanted:
            rules.append((rule, override.severity))
    return rules


def run_rules(analysis: Analysis, only: Iterable[str] | None = None, workers: int = 1) -> Verdict:
    """Run the configured rules, or those of them that are named."""
    rules = configured_rules(analysis.config, only)
    return merge_scans(scan_trace(analysis, [rule for rule, _ in rules], workers), rules, analysis.config)


def verdict_on(
    analysis: Analysis, turns: Iterable[Turn], only: Iterable[str] | None = None, workers: int = 1
) -> Verdict:
    """Return the findings on some of the trace's turns.

    A cause that many sessions share is reported once, perhaps in another session. So the hits of the
    chosen sessions are also merged by themselves.
    """
    config, sessions, chosen = analysis.config, analysis.trace.sessions, list(turns)
    rules = configured_rules(config, only)
    scans = scan_trace(analysis, [rule for rule, _ in rules], workers)
    verdict = merge_scans(scans, rules, config)
    orders, wanted = {turn.order for turn in chosen}, {turn.session for turn in chosen}
    findings = [finding for finding in verdict.findings if finding.turn.order in orders]
    if len(wanted) < len(sessions):
        own = [scan for scan, session in zip(scans, sessions, strict=True) if session in wanted]
        found = {(finding.rule, finding.subject) for finding in findings}
        alone = merge_scans(own, [pair for pair in rules if not pair[0].needs_all_files], config).findings
        findings += (f for f in alone if f.turn.order in orders and (f.rule, f.subject) not in found)
    return replace(verdict, findings=worst_first(findings))


def session_findings(analysis: Analysis, session: Session, only: Iterable[str]) -> list[Finding]:
    """Run the named rules on one session, as if the trace held no other."""
    rules = configured_rules(analysis.config, only)
    scan = scan_session(analysis, session, [rule for rule, _ in rules])
    return merge_scans([scan], rules, analysis.config).findings


def merge_scans(scans: Sequence[Scan], rules: Sequence[Configured], config: Config) -> Verdict:
    findings: list[Finding] = []
    not_run: dict[str, NotRun] = {}
    for rule, severity in rules:
        yielded = [scan[rule.id] for scan in scans]
        if lack := _lack(yielded):
            not_run[rule.id] = lack
        try:
            merged = rule.merge([hit for items in yielded for hit in items if not isinstance(hit, Coverage)])
            findings += [
                _weighed(f, rule, severity) for f in merged if not (f.turn.aside and rule.compares_turns)
            ]
        except Exception as error:
            not_run[rule.id] = NotRun(failure_of(rule, error), broken=True)
    shown = [finding for finding in findings if not _is_silenced(finding, config)]
    ran = [rule.id for rule, _ in rules if rule.id not in not_run or not_run[rule.id].partly]
    return Verdict(worst_first(shown), ran, not_run, len(findings) - len(shown))


def _lack(sessions: list[list[Any]]) -> NotRun | None:
    stated = (
        [item for item in items if isinstance(item, Coverage)] or [Coverage(True)] for items in sessions
    )
    coverages = [coverage for own in stated for coverage in own]
    if failed := next((coverage for coverage in coverages if coverage.broken), None):
        return NotRun(failed.lack, broken=True)
    judged = any(coverage.judged for coverage in coverages)
    lacks = [one for one in coverages if one.lack and not (one.tolerable and judged)]
    return NotRun(min(lacks, key=lambda one: one.tolerable).lack, partly=judged) if lacks else None


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """By severity; then leaks, forgetting and other broken answers before waste; then by what is at stake."""
    urgency = {
        rule_id: _URGENCY.get(rule.group, 0) if rule.severity is Severity.ERROR else len(_URGENCY)
        for rule_id, rule in all_rules().items()
    }

    def rank(finding: Finding) -> tuple[float, ...]:
        stake = -(finding.cost.dollars if finding.cost else 0), -finding.tokens
        return finding.severity.rank, urgency.get(finding.rule, 0), *stake, finding.turn.order

    return sorted(findings, key=rank)


def _weighed(finding: Finding, rule: Rule[Any], severity: Severity | None) -> Finding:
    if rule.compares_turns and finding.turn.doubtful:
        doubt = "The log has no session ids, and it is a guess that this turn continues the one before."
        return replace(finding, severity=Severity.NOTE, evidence=(*finding.evidence, doubt))
    return replace(finding, severity=severity) if severity else finding


def _is_silenced(finding: Finding, config: Config) -> bool:
    return any(silence.covers(finding.rule, finding.tool, finding.turn.path) for silence in config.silence)
