"""Checks each recording by itself, so that a fault in one file never hides the same fault in another."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.model import Finding, Session, Trace, Turn
from ctxdbg.rules import NotRun, Verdict, run_rules
from ctxdbg.rules.engine import configured_rules, worst_first
from ctxdbg.rules.memory.lost_fact import LostFact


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
    rules = [rule for rule, _ in configured_rules(config)]
    if not rules:
        raise UsageError(
            "no rule is left to run", "Look at --select, --ignore and [check] in the configuration."
        )
    analysis = Analysis(trace, config)
    recordings = _recordings(trace)
    if len(recordings) == 1:
        verdict = run_rules(analysis, workers=workers)
    else:
        apart = [rule.id for rule in rules if not rule.needs_all_files]
        verdicts = [run_rules(Analysis(Trace(one.sessions), config), apart) for one in recordings]
        verdict = _merged(
            [*verdicts, run_rules(analysis, [rule.id for rule in rules if rule.needs_all_files])]
        )
    owners = {session: recording for recording in recordings for session in recording.sessions}
    for finding in verdict.findings:
        owners[finding.turn.session].findings.append(finding)
    return Checked(analysis, recordings, verdict)


def _recordings(trace: Trace) -> list[Recording]:
    order = {file.path: position for position, file in enumerate(trace.files)}
    by_path: dict[str, Recording] = {}
    recordings: list[tuple[int, Recording]] = []
    for session in trace.sessions:
        paths = [turn.call.path for turn in session.turns()]
        if (recording := next((by_path[path] for path in paths if path in by_path), None)) is None:
            recording = Recording(Path(paths[0]).name)
            recordings.append((order.get(paths[0], 0), recording))
        recording.sessions.append(session)
        by_path.update(dict.fromkeys(paths, recording))
    return [recording for _, recording in sorted(recordings, key=lambda pair: pair[0])]


def _merged(verdicts: list[Verdict]) -> Verdict:
    ran = list(dict.fromkeys(rule for verdict in verdicts for rule in verdict.ran))
    lacks: defaultdict[str, list[NotRun]] = defaultdict(list)
    for verdict in verdicts:
        for rule, lack in verdict.not_run.items():
            lacks[rule].append(lack)
    return Verdict(
        findings=worst_first(finding for verdict in verdicts for finding in verdict.findings),
        ran=ran,
        not_run={rule: replace(found[0], partly=rule in ran) for rule, found in lacks.items()},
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
