"""Builds the final result of each session, after all sessions have been scanned."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from ctxdbg.config import Config
from ctxdbg.ingest.formats.paths import is_likely_companion
from ctxdbg.ingest.threads.membership import SessionStart, session_names
from ctxdbg.model import Finding, Identity, SessionRef, Skipped, TraceFile, TurnRef, replace
from ctxdbg.pipeline.advice.observations import Observations
from ctxdbg.pipeline.profiles import SessionRecord
from ctxdbg.pipeline.scanning import ScannedSession
from ctxdbg.pipeline.turn_rows import TurnRow
from ctxdbg.rules.base import Coverage
from ctxdbg.rules.engine import configured_rules, merge_hits
from ctxdbg.support.components import connected_components


class SessionLocation(NamedTuple):
    """How to open a session with as few files as possible."""

    paths: tuple[str, ...]
    id: str
    """Its id when only those files are opened."""
    alone: bool
    """True if those files hold no other session."""


class SessionResult(Struct, frozen=True):
    ref: SessionRef
    location: SessionLocation
    recording: str
    """The first file of its recording. Files that share a session form one recording."""
    turns: list[TurnRow]
    """By time."""
    findings: list[Finding]
    """Not yet grouped with the same fault in other sessions."""
    silenced: int
    hits: Mapping[str, Sequence[Any]]
    """The hits behind `findings`, by rule id. `verdicts` groups them across sessions."""
    coverage: Mapping[str, Sequence[Coverage]]
    nothing_to_check: str
    record: SessionRecord | None
    observations: Observations


class InputResults(Struct):
    files: list[TraceFile]
    skipped: list[Skipped]
    repeated_calls: int
    sessions: Iterable[SessionResult]
    """In order of their first calls. For a large input, they can be iterated only once."""


class SessionOutline(NamedTuple):
    start: SessionStart
    paths: tuple[str, ...]


def finish(
    sessions: Iterable[ScannedSession],
    outlines: Sequence[SessionOutline],
    files: Sequence[TraceFile],
    config: Config,
) -> Iterator[SessionResult]:
    """Give each session its final id and its findings. `outlines` describes the same sessions, in order."""
    rules = configured_rules(config)
    names = session_names([outline.start for outline in outlines])
    recordings = _recordings(outlines)
    sessions_in = Counter(path for outline in outlines for path in outline.paths)
    all_files = _to_open(file.path for file in files)
    for session, name in zip(sessions, names, strict=True):
        ref, scan = session.ref._replace(id=name), session.scan
        label = session.start.label
        has_stable_id = name in (label, f"{Path(session.start.path).stem}/{label}")
        if ref.identity is Identity.INFERRED or not has_stable_id:
            # Its id depends on the other sessions, so all files must be opened to get the same id.
            location = SessionLocation(all_files, name, alone=len(outlines) == 1)
        else:
            alone = all(sessions_in[path] == 1 for path in session.paths)
            location = SessionLocation(_to_open(session.paths), label, alone)
        findings, silenced, failures = merge_hits(scan.hits, rules, config)
        broken = {rule: [Coverage(False, reason, broken=True)] for rule, reason in failures.items()}
        turns = session.turns
        if ref != session.ref:
            turns = [turn._replace(ref=in_session(turn.ref, ref)) for turn in turns]
            findings = [replace(finding, turn=in_session(finding.turn, ref)) for finding in findings]
        yield SessionResult(
            ref=ref,
            location=location,
            recording=recordings[session.paths[0]],
            turns=turns,
            findings=findings,
            silenced=silenced,
            hits=scan.hits,
            coverage=scan.coverage | broken,
            nothing_to_check=session.nothing_to_check,
            record=session.record,
            observations=session.observations,
        )


def in_session(turn: TurnRef, session: SessionRef) -> TurnRef:
    return turn._replace(thread=turn.thread._replace(session=session))


def _to_open(paths: Iterable[str]) -> tuple[str, ...]:
    """Leave out the logs of sub-agents, which are opened automatically with their session's log."""
    listed = tuple(paths)
    if len(listed) == 1:
        return listed
    return tuple(path for path in listed if not is_likely_companion(path)) or listed


def _recordings(outlines: Sequence[SessionOutline]) -> dict[str, str]:
    """Map each file to the file in which its recording begins."""
    components = connected_components(outline.paths for outline in outlines)
    return {path: component[0] for component in components for path in component}
