"""The baseline file: what a recording was like, with hashes in place of all its text."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import ledger
from ctxdbg.analysis.lifetimes import lifetimes
from ctxdbg.config import bind
from ctxdbg.errors import UsageError
from ctxdbg.ingest.formats.file import is_trace
from ctxdbg.model import Finding, Identity, Partition, Session, Severity, Thread
from ctxdbg.model.facts import Status
from ctxdbg.pipeline.gate.run import Checked, Recording
from ctxdbg.rules import all_rules
from ctxdbg.support.files import replacing
from ctxdbg.support.text.json import Json, as_count, as_dict
from ctxdbg.support.text.volatile import without_random_ids

VERSION = 2

_RULES_OF_VERSION_1 = """
    agent-budget bloated-output broadcast-context broken-history broken-tool-pair buried-fact cache-break
    compaction-thrash cut-off dropped-reasoning duplicate-content empty-completion growth-spike invented-fact
    lost-fact low-context-use noisy-output partition-budget reasoning-leak repeated-call repeated-failure
    repeated-text retained-reasoning retrieval-quality session-leak silent-truncation stale-fact stale-plan
    stale-state state-rollback tool-definitions truncated-output unpinned-fact window-pressure write-conflict
"""
"""Version 1 lists no rules. These were all that there were, each in its first revision."""


@dataclass(frozen=True, order=True)
class KnownFinding:
    rule: str
    subject: str
    severity: Severity
    times: int = 1


@dataclass(frozen=True)
class ThreadProfile:
    session: int
    """The session's place in its recording. Ids change from one recording to the next."""
    name: str
    system: str
    tools: str
    peaks: Mapping[Partition, int] = field(default_factory=dict)
    surviving_facts: tuple[str, ...] = ()
    opening: str = ""


@dataclass(frozen=True)
class SessionProfile:
    """What a session is known by in another recording. Either may be empty."""

    id: str = ""
    opening: str = ""


@dataclass(frozen=True)
class RecordingProfile:
    file: str
    findings: tuple[KnownFinding, ...] = ()
    threads: tuple[ThreadProfile, ...] = ()
    calls: int = 0
    sessions: tuple[SessionProfile, ...] = ()
    """Version 1 has none, so its sessions are known only by their places."""


@dataclass(frozen=True)
class Baseline:
    version: int
    recordings: tuple[RecordingProfile, ...]
    rules: Mapping[str, int] = field(default_factory=lambda: dict.fromkeys(_RULES_OF_VERSION_1.split(), 1))
    """The revision that each rule had when this was written."""

    def predates(self, finding: Finding) -> bool:
        """The rule could not have reported this then, so the recording may be no worse than it was."""
        return finding.revision > self.rules.get(finding.rule, 0)


def digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(" ".join(text.lower().split()).encode())


def known(finding: Finding) -> KnownFinding:
    return KnownFinding(finding.rule, digest(finding.subject), finding.severity, finding.times)


def opening(analysis: Analysis, thread: Thread) -> str:
    """A hash of the first thing that the thread was asked."""
    asked = next((part.text for part in analysis.step(thread.turns[0]).arrived if part.typed), "")
    return digest(without_random_ids(asked)) if asked else ""


def session_profile(analysis: Analysis, session: Session) -> SessionProfile:
    recorded = session.identity is Identity.RECORDED
    return SessionProfile(digest(session.id) if recorded else "", opening(analysis, session.main))


def thread_profile(analysis: Analysis, thread: Thread, session: int) -> ThreadProfile:
    peaks: dict[Partition, int] = {}
    for turn in thread.turns:
        for partition, tokens in analysis.counted(turn).partitions.items():
            peaks[partition] = max(tokens, peaks.get(partition, 0))
    first = [
        lifetime.part
        for lifetime in lifetimes(analysis, thread).values()
        if lifetime.first is thread.turns[0]
    ]
    system, tools = (
        analysis.fingerprints.parts(part for part in first if part.partition is partition)
        for partition in (Partition.SYSTEM, Partition.TOOLS)
    )
    facts = {digest(fact.value) for fact in ledger(analysis, thread).facts if fact.status is Status.KEPT}
    name, survivors = digest(thread.name), tuple(sorted(facts))
    return ThreadProfile(session, name, system, tools, peaks, survivors, opening(analysis, thread))


def _profile(analysis: Analysis, recording: Recording) -> RecordingProfile:
    threads = (
        thread_profile(analysis, thread, position)
        for position, session in enumerate(recording.sessions)
        for thread in session.threads
    )
    findings = tuple(sorted(map(known, recording.findings)))
    sessions = tuple(session_profile(analysis, session) for session in recording.sessions)
    return RecordingProfile(recording.name, findings, tuple(threads), len(recording.turns()), sessions)


def _stored(baseline: Baseline) -> Json:
    """These keys are the format. `bind` reads them back by field name, which a frozen file holds in place."""

    def thread(one: ThreadProfile) -> Json:
        hashes = {"name": one.name, "opening": one.opening, "system": one.system, "tools": one.tools}
        return {"session": one.session, **hashes, "peaks": one.peaks, "surviving_facts": one.surviving_facts}

    def finding(one: KnownFinding) -> Json:
        return {"rule": one.rule, "subject": one.subject, "severity": one.severity, "times": one.times}

    recordings = [
        {
            "file": one.file,
            "calls": one.calls,
            "findings": list(map(finding, one.findings)),
            "sessions": [{"id": session.id, "opening": session.opening} for session in one.sessions],
            "threads": list(map(thread, one.threads)),
        }
        for one in baseline.recordings
    ]
    return {"version": baseline.version, "rules": baseline.rules, "recordings": recordings}


def write_baseline(path: str | Path, checked: Checked) -> Baseline:
    if Path(path).is_file() and is_trace(str(path)):
        raise UsageError(f"{path} is a trace, and ctxdbg never overwrites a trace", "Choose another name.")
    profiles = [_profile(checked.analysis, recording) for recording in checked.recordings]
    revisions = {rule.id: rule.revision for rule in all_rules().values()}
    baseline = Baseline(VERSION, tuple(sorted(profiles, key=lambda profile: profile.file)), revisions)
    with replacing(path, inputs=(file.path for file in checked.analysis.trace.files)) as output:
        output.write(json.dumps(_stored(baseline), indent=2, sort_keys=True).encode() + b"\n")
    return baseline


def read_baseline(path: str | Path) -> Baseline:
    again = "Write it with: ctxdbg check TRACE --write-baseline FILE"
    try:
        document = as_dict(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}", again) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a baseline: {error}", again) from None
    if (as_count(document.get("version")) or 0) > VERSION:
        raise UsageError(
            f"{path} is a baseline of version {document['version']}", "Upgrade ctxdbg to read it."
        )
    try:
        return bind(Baseline, document, "baseline")
    except UsageError as error:
        raise UsageError(f"{path} is not a baseline: {error.message}", again) from None
