"""The baseline file, which summarises a recording and has hashes in place of all its text.

The field names of `Baseline` and of the types inside it are the keys of the file. Changing one of them
changes the format.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, field, to_builtins

from ctxdbg.config import bind
from ctxdbg.errors import UsageError
from ctxdbg.ingest.formats.file import is_trace
from ctxdbg.model import Finding, Severity, replace
from ctxdbg.pipeline.gate.recordings import Checked, Recording
from ctxdbg.pipeline.profiles import SessionProfile, ThreadProfile, text_hash
from ctxdbg.rules import all_rules
from ctxdbg.support.files import replacing
from ctxdbg.support.text.json import as_count, as_dict

VERSION = 2

GROWTH = "baseline-growth"
GROWTH_REVISION = 1
"""Raise this when a release counts the same text under another partition, thread or session."""

_RULES_OF_VERSION_1 = """
    agent-budget bloated-output broadcast-context broken-history broken-tool-pair buried-fact cache-break
    compaction-thrash cut-off dropped-reasoning duplicate-content empty-completion growth-spike invented-fact
    lost-fact low-context-use noisy-output partition-budget reasoning-leak repeated-call repeated-failure
    repeated-text retained-reasoning retrieval-quality session-leak silent-truncation stale-fact stale-plan
    stale-state state-rollback tool-definitions truncated-output unpinned-fact window-pressure write-conflict
"""
"""Version 1 does not list its rules. These are the rules that existed then, all at revision 1."""


class KnownFinding(Struct, frozen=True, order=True):
    rule: str
    subject: str
    severity: Severity
    times: int = 1


class RecordingProfile(Struct, frozen=True):
    file: str
    findings: tuple[KnownFinding, ...] = ()
    threads: tuple[ThreadProfile, ...] = ()
    calls: int = 0
    sessions: tuple[SessionProfile, ...] = ()
    """Version 1 has none, so its sessions are matched by position."""


class Baseline(Struct, frozen=True):
    version: int
    recordings: tuple[RecordingProfile, ...]
    rules: Mapping[str, int] = field(default_factory=lambda: dict.fromkeys(_RULES_OF_VERSION_1.split(), 1))
    """The revision of each rule when the baseline was written."""

    def predates(self, finding: Finding) -> bool:
        """True if the finding comes from a check that did not exist when the baseline was written."""
        return finding.revision > self.rules.get(finding.rule, 0)


def known(finding: Finding) -> KnownFinding:
    return KnownFinding(finding.rule, text_hash(finding.subject), finding.severity, finding.times)


def _profile(recording: Recording) -> RecordingProfile:
    records = recording.records.values()
    threads = (
        replace(thread.profile, session=position)
        for position, record in enumerate(records)
        for thread in record.threads
    )
    findings = tuple(sorted(map(known, recording.findings)))
    sessions = tuple(record.profile for record in records)
    return RecordingProfile(recording.name, findings, tuple(threads), recording.calls, sessions)


def write_baseline(path: str | Path, checked: Checked) -> Baseline:
    if Path(path).is_file() and is_trace(str(path)):
        raise UsageError(f"{path} is a trace, and ctxdbg never overwrites a trace", "Choose another name.")
    profiles = [_profile(recording) for recording in checked.recordings]
    revisions = {rule.id: rule.revision for rule in all_rules().values()} | {GROWTH: GROWTH_REVISION}
    baseline = Baseline(VERSION, tuple(sorted(profiles, key=lambda profile: profile.file)), revisions)
    with replacing(path, inputs=(file.path for file in checked.files)) as output:
        output.write(json.dumps(to_builtins(baseline), indent=2, sort_keys=True).encode() + b"\n")
    return baseline


def read_baseline(path: str | Path) -> Baseline:
    hint = "Write it with: ctxdbg check TRACE --write-baseline FILE"
    try:
        document = as_dict(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}", hint) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a baseline: {error}", hint) from None
    if (as_count(document.get("version")) or 0) > VERSION:
        raise UsageError(
            f"{path} is a baseline of version {document['version']}", "Upgrade ctxdbg to read it."
        )
    try:
        return bind(Baseline, document, "baseline")
    except UsageError as error:
        raise UsageError(f"{path} is not a baseline: {error.message}", hint) from None
