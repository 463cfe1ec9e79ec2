"""Runs the rules on some sessions, and keeps only what is small."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.ingest.formats.readers.claude_code.subagents import is_subagent_file
from ctxdbg.model import Finding, Session, Trace, Verdict
from ctxdbg.pipeline.rows import SessionRow, turn_rows, without_blocks
from ctxdbg.rules.base import Coverage, Rule
from ctxdbg.rules.engine import Configured, configured_rules, merge_scans
from ctxdbg.rules.joining import JoinedRule
from ctxdbg.rules.scanning import Scan, scan_session

_WHOLE = Coverage(True)


class SharedHits(NamedTuple):
    """The hits of one session that a rule may have to see beside those of another."""

    rule: str
    hits: bytes
    offered: list[tuple[int, int]]
    sought: set[int]


class ScannedSession(NamedTuple):
    opening: int
    row: bytes
    """Its `SessionRow`, which stays pickled until the very end."""
    shared: list[SharedHits]


@dataclass
class Scanned:
    sessions: list[ScannedSession] = field(default_factory=list)
    coverage: defaultdict[str, set[Coverage]] = field(default_factory=lambda: defaultdict(set))
    """Each rule's distinct accounts of how much it could judge."""
    silenced: int = 0
    calls: int = 0

    @property
    def sound(self) -> bool:
        """No rule broke down, which it might not do the next time."""
        return not any(one.broken for stated in self.coverage.values() for one in stated)


def scan_sessions(groups: Sequence[list[Session]], lent: Iterable[Session], config: Config) -> Scanned:
    """Scan the sessions of each group, which were arranged together. Those `lent` are only compared with."""
    rules = configured_rules(config)
    analysis = Analysis(Trace([*(session for group in groups for session in group), *lent]), config)
    analysis.count_everything()
    scanned = Scanned()
    for group in groups:
        paths = _paths_of(group)
        for session in group:
            scan = scan_session(analysis, session, [rule for rule, _ in rules])
            verdict, shared = _judged(_without_coverage(scan, scanned.coverage), rules, config)
            for rule, lack in verdict.not_run.items():
                scanned.coverage[rule].add(Coverage(False, lack.reason, broken=lack.broken))
            turns = turn_rows(analysis, session)
            alone = len(group) == 1 and session.main.turns[0].call.request.client is not None
            row = SessionRow(session.ref, paths, alone, turns, without_blocks(verdict.findings))
            scanned.sessions.append(ScannedSession(turns[0].ref.order, pickle.dumps(row), shared))
            scanned.silenced += verdict.silenced
            scanned.calls += len(turns)
    return scanned


def _paths_of(group: list[Session]) -> tuple[str, ...]:
    """A sub-agent's log is opened with its session's."""
    paths = dict.fromkeys(turn.call.path for session in group for turn in session.turns())
    return tuple(path for path in paths if not is_subagent_file(Path(path))) or tuple(paths)


def _without_coverage(scan: Scan, into: defaultdict[str, set[Coverage]]) -> Scan:
    hits = {}
    for rule, items in scan.items():
        into[rule].update([item for item in items if isinstance(item, Coverage)] or [_WHOLE])
        if found := [item for item in items if not isinstance(item, Coverage)]:
            hits[rule] = found
    return hits


def _judged(hits: Scan, rules: Sequence[Configured], config: Config) -> tuple[Verdict, list[SharedHits]]:
    """Return a session's own findings, and the hits that can be judged only beside those of others."""
    rules = [pair for pair in rules if pair[0].id in hits]
    shared = []
    for rule, _ in rules:
        if rule.needs_all_files and (open_ := [hit for hit in hits[rule.id] if not isinstance(hit, Finding)]):
            hits[rule.id] = [hit for hit in hits[rule.id] if isinstance(hit, Finding)]
            shared.append(_shared(rule, open_))
    return merge_scans([hits], rules, config), shared


def _shared(rule: Rule[Any], hits: list[Any]) -> SharedHits:
    if not isinstance(rule, JoinedRule):
        return SharedHits(rule.id, pickle.dumps(hits), [], set())
    offered = [offer for hit in hits for offer in rule.offered(hit)]
    return SharedHits(rule.id, pickle.dumps(hits), offered, {key for hit in hits for key in rule.sought(hit)})
