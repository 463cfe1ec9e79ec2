"""Checks each recording by itself, so that a fault in one file never hides the same fault in another."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.ingest.threads.recordings import recordings
from ctxdbg.model import Finding, NotRun, Session, Trace, Turn, Verdict
from ctxdbg.rules import run_rules
from ctxdbg.rules.engine import Configured, configured_rules, merge_scans, worst_first
from ctxdbg.rules.memory.lost_fact import LostFact
from ctxdbg.rules.scanning import scan_apart


@dataclass
class Recording:
    """One file, or the files that its sessions run through."""

    name: str
    sessions: list[Session] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def turns(self) -> list[Turn]:
        return [turn for session in self.sessions for turn in session.turns()]


@dataclass(frozen=True)
class Checked:
    analysis: Analysis
    recordings: list[Recording]
    verdict: Verdict


def check_recordings(trace: Trace, config: Config, workers: int = 1) -> Checked:
    rules = configured_rules(config)
    if not rules:
        raise UsageError(
            "no rule is left to run", "Look at --select, --ignore and [check] in the configuration."
        )
    analysis = Analysis(trace, config)
    found = [Recording(Path(own[0].turns()[0].call.path).name, own) for own in recordings(trace)]
    verdict = (
        run_rules(analysis, workers=workers) if len(found) == 1 else _apart(analysis, found, rules, workers)
    )
    owners = {session.ref: recording for recording in found for session in recording.sessions}
    for finding in verdict.findings:
        owners[finding.turn.session].findings.append(finding)
    return Checked(analysis, found, verdict)


def _apart(analysis: Analysis, found: list[Recording], rules: list[Configured], workers: int) -> Verdict:
    config, scanning = analysis.config, [rule for rule, _ in rules]
    scans = scan_apart(analysis, [Trace(one.sessions) for one in found], scanning, workers)
    apart, together = ([pair for pair in rules if pair[0].needs_all_files is flag] for flag in (False, True))
    verdicts = [merge_scans(own, apart, config) for own in scans]
    return _merged([*verdicts, merge_scans([scan for own in scans for scan in own], together, config)])


def _merged(verdicts: list[Verdict]) -> Verdict:
    ran = list(dict.fromkeys(rule for verdict in verdicts for rule in verdict.ran))
    lacks: defaultdict[str, list[NotRun]] = defaultdict(list)
    for verdict in verdicts:
        for rule, lack in verdict.not_run.items():
            lacks[rule].append(lack)
    return Verdict(
        findings=worst_first(finding for verdict in verdicts for finding in verdict.findings),
        ran=ran,
        not_run={
            rule: replace(max(found, key=lambda lack: lack.broken), partly=rule in ran)
            for rule, found in lacks.items()
        },
        silenced=sum(verdict.silenced for verdict in verdicts),
    )


def guarding_pins(config: Config) -> Config:
    """Where the rule that follows pins was left out, bring it back for pins alone."""
    rule, check = LostFact.id, config.check
    if check.selects(rule):
        return config
    return replace(
        config,
        rules={**config.rules, rule: {**config.rules.get(rule, {}), "only_pins": True}},
        check=replace(
            check,
            select=(*check.select, rule) if check.select else (),
            ignore=tuple(other for other in check.ignore if other != rule),
        ),
    )
