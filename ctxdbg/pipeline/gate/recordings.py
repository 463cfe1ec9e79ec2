"""Groups findings by recording, so that a fault in one file never hides the same fault in another."""

from collections import Counter
from pathlib import Path

from msgspec import Struct, field

from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.model import Finding, SessionRef, Skipped, TraceFile, TurnRef, Verdict, replace
from ctxdbg.pipeline.profiles import SessionRecord
from ctxdbg.pipeline.results import InputResults, SessionResult
from ctxdbg.pipeline.verdicts import VerdictBuilder
from ctxdbg.rules.engine import configured_rules
from ctxdbg.rules.memory.lost_fact import LostFact


class Recording(Struct):
    """One file, or several files that share sessions."""

    name: str
    last_turn: TurnRef
    nothing_to_check: str
    """If no rule could have found a fault in it, the reason. Otherwise empty."""
    calls: int = 0
    sessions: dict[SessionRef, SessionRecord | None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def records(self) -> dict[SessionRef, SessionRecord]:
        return {ref: record for ref, record in self.sessions.items() if record}

    def add(self, session: SessionResult) -> None:
        self.calls += len(session.turns)
        self.sessions[session.ref] = session.record
        self.last_turn = max(self.last_turn, session.turns[-1].ref, key=lambda turn: turn.order)
        if not session.nothing_to_check:
            self.nothing_to_check = ""


class Checked(Struct, frozen=True):
    config: Config
    files: list[TraceFile]
    skipped: list[Skipped]
    recordings: list[Recording]
    verdict: Verdict
    models: Counter[str]
    first_turn_numbers: list[int]
    """One for each thread."""


def require_rules(config: Config) -> None:
    if not configured_rules(config):
        hint = "Look at --select, --ignore and [check] in the configuration."
        raise UsageError("no rule is left to run", hint)


def by_recording(results: InputResults, config: Config) -> Checked:
    builder = VerdictBuilder(configured_rules(config), config)
    recordings: dict[str, Recording] = {}
    models: Counter[str] = Counter()
    first_turn_numbers: list[int] = []
    for session in results.sessions:
        builder.add(session.ref, session.hits, session.coverage, scope=session.recording)
        new = Recording(Path(session.recording).name, session.turns[0].ref, session.nothing_to_check)
        recordings.setdefault(session.recording, new).add(session)
        models.update(turn.model for turn in session.turns)
        first_turn_numbers += {turn.ref.thread: turn.ref.number for turn in reversed(session.turns)}.values()
    verdict = builder.verdict()
    owners = {ref: recording for recording in recordings.values() for ref in recording.sessions}
    for finding in verdict.findings:
        owners[finding.turn.session].findings.append(finding)
    in_file_order = [recordings[file.path] for file in results.files if file.path in recordings]
    return Checked(config, results.files, results.skipped, in_file_order, verdict, models, first_turn_numbers)


def guarding_pins(config: Config) -> Config:
    """If `lost-fact` was switched off, switch it on again for pins only."""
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
