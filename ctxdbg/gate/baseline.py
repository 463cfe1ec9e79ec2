"""The baseline file: what a recording was like, with hashes in place of all its text."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.lifetimes import lifetimes
from ctxdbg.config import bind
from ctxdbg.errors import UsageError
from ctxdbg.facts import ledger
from ctxdbg.files import replacing
from ctxdbg.formats.file import is_trace
from ctxdbg.gate.run import Checked, Recording
from ctxdbg.model import Finding, Partition, Severity, Thread
from ctxdbg.model.facts import Status
from ctxdbg.text.json import Json, as_count, as_dict

VERSION = 1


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


@dataclass(frozen=True)
class RecordingProfile:
    file: str
    findings: tuple[KnownFinding, ...] = ()
    threads: tuple[ThreadProfile, ...] = ()
    calls: int = 0


@dataclass(frozen=True)
class Baseline:
    version: int
    recordings: tuple[RecordingProfile, ...]


def digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(" ".join(text.lower().split()).encode())


def known(finding: Finding) -> KnownFinding:
    return KnownFinding(finding.rule, digest(finding.subject), finding.severity, finding.times)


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
    return ThreadProfile(session, digest(thread.name), system, tools, peaks, tuple(sorted(facts)))


def _profile(analysis: Analysis, recording: Recording) -> RecordingProfile:
    threads = (
        thread_profile(analysis, thread, position)
        for position, session in enumerate(recording.sessions)
        for thread in session.threads
    )
    findings = tuple(sorted(map(known, recording.findings)))
    return RecordingProfile(recording.name, findings, tuple(threads), len(recording.turns()))


def _stored(baseline: Baseline) -> Json:
    """These keys are the format. `bind` reads them back by field name, which a frozen file holds in place."""

    def thread(one: ThreadProfile) -> Json:
        hashes = {"name": one.name, "system": one.system, "tools": one.tools}
        return {"session": one.session, **hashes, "peaks": one.peaks, "surviving_facts": one.surviving_facts}

    def finding(one: KnownFinding) -> Json:
        return {"rule": one.rule, "subject": one.subject, "severity": one.severity, "times": one.times}

    recordings = [
        {
            "file": one.file,
            "calls": one.calls,
            "findings": list(map(finding, one.findings)),
            "threads": list(map(thread, one.threads)),
        }
        for one in baseline.recordings
    ]
    return {"version": baseline.version, "recordings": recordings}


def write_baseline(path: str | Path, checked: Checked) -> Baseline:
    if Path(path).is_file() and is_trace(str(path)):
        raise UsageError(f"{path} is a trace, and ctxdbg never overwrites a trace", "Choose another name.")
    profiles = [_profile(checked.analysis, recording) for recording in checked.recordings]
    baseline = Baseline(VERSION, tuple(sorted(profiles, key=lambda profile: profile.file)))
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
