"""Runs the rules, and applies the user's severities and silences in one place."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config, bind
from ctxdbg.errors import UsageError, did_you_mean
from ctxdbg.model import Event, Finding, Severity, Trace, Turn
from ctxdbg.rules.base import NotRun, Rule
from ctxdbg.rules.parallel import check_all

GROUPS = ("memory", "tools", "budget", "isolation", "agents")
_URGENCY = ("isolation", "memory", "agents", "budget", "tools")


@dataclass(frozen=True)
class Verdict:
    findings: list[Finding] = field(default_factory=list)
    """Worst first."""
    ran: list[str] = field(default_factory=list)
    not_run: Mapping[str, NotRun] = field(default_factory=dict)
    """A rule that ran on only part of the trace is both here and in `ran`."""
    silenced: int = 0


@dataclass(frozen=True)
class _Override:
    severity: Severity | None = None


@cache
def all_rules() -> dict[str, type[Rule]]:
    found = {}
    for group in GROUPS:
        package = importlib.import_module(f"{__package__}.{group}")
        for entry in pkgutil.iter_modules(package.__path__):
            module = importlib.import_module(f"{package.__name__}.{entry.name}")
            for member in vars(module).values():
                if isinstance(member, type) and issubclass(member, Rule) and member is not Rule:
                    found[member.id] = member
    return found


def rule_named(rule_id: str) -> type[Rule]:
    if rule_id not in all_rules():
        raise UsageError(f"unknown rule {rule_id}", did_you_mean(rule_id, all_rules()))
    return all_rules()[rule_id]


def configured_rules(config: Config) -> list[tuple[Rule, Severity | None]]:
    """Return the selected rules with their settings, and the severity that the user gave each."""
    silenced = (silence.rule for silence in config.silence)
    for rule_id in (*config.rules, *config.check.select, *config.check.ignore, *silenced):
        rule_named(rule_id)
    rules = []
    for rule_id, shape in all_rules().items():
        table, where = dict(config.rules.get(rule_id, {})), f"rules.{rule_id}"
        override = bind(_Override, {"severity": table.pop("severity")} if "severity" in table else {}, where)
        rule = bind(shape, table, where) if table else shape()
        if config.check.selects(rule_id):
            rules.append((rule, override.severity))
    return rules


def run_rules(analysis: Analysis, only: Iterable[str] | None = None, workers: int = 1) -> Verdict:
    """Run the configured rules, or those of them that are named."""
    wanted = set(all_rules() if only is None else only)
    rules = [pair for pair in configured_rules(analysis.config) if pair[0].id in wanted]
    if len(rules) > 1:
        analysis.count_everything()
    findings: list[Finding] = []
    not_run: dict[str, NotRun] = {}
    results = check_all(analysis, [rule for rule, _ in rules], workers)
    for rule, severity in rules:
        for result in results[rule.id]:
            if isinstance(result, NotRun):
                not_run.setdefault(rule.id, result)
            elif not (rule.compares_turns and Event.ASIDE in result.turn.events):
                findings.append(_weighed(result, rule, severity))
    shown = [finding for finding in findings if not _is_silenced(finding, analysis.config)]
    ran = [rule.id for rule, _ in rules if rule.id not in not_run or not_run[rule.id].partly]
    return Verdict(worst_first(shown), ran, not_run, len(findings) - len(shown))


def verdict_on(
    analysis: Analysis, turns: Iterable[Turn], only: Iterable[str] | None = None, workers: int = 1
) -> Verdict:
    """Return the findings on some of the trace's turns.

    A cause that many sessions share is reported once, perhaps in another session. So the chosen
    sessions are also checked by themselves.
    """
    wanted = set(turns)
    verdict = run_rules(analysis, only, workers)
    findings = [finding for finding in verdict.findings if finding.turn in wanted]
    sessions = {turn.session for turn in wanted}
    if len(sessions) < len(analysis.trace.sessions):
        alone = Analysis(Trace([one for one in analysis.trace.sessions if one in sessions]), analysis.config)
        found = {(finding.rule, finding.subject) for finding in findings}
        own = run_rules(
            alone, [rule for rule in verdict.ran if not all_rules()[rule].needs_all_files]
        ).findings
        findings += (f for f in own if f.turn in wanted and (f.rule, f.subject) not in found)
    return replace(verdict, findings=worst_first(findings))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """By severity; then leaks, forgetting and other broken answers before waste; then by tokens at stake."""
    urgency = {
        rule_id: _URGENCY.index(rule.group()) if rule.severity is Severity.ERROR else len(_URGENCY)
        for rule_id, rule in all_rules().items()
    }
    return sorted(findings, key=lambda f: (f.severity.rank, urgency.get(f.rule, 0), -f.tokens, f.turn.order))


def _weighed(finding: Finding, rule: Rule, severity: Severity | None) -> Finding:
    if rule.compares_turns and finding.turn.doubtful:
        doubt = "The log has no session ids, and it is a guess that this turn continues the one before."
        return replace(finding, severity=Severity.NOTE, evidence=(*finding.evidence, doubt))
    return replace(finding, severity=severity) if severity else finding


def _is_silenced(finding: Finding, config: Config) -> bool:
    return any(
        silence.covers(finding.rule, finding.tool, finding.turn.call.path) for silence in config.silence
    )
