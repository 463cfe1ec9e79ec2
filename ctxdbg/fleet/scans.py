"""Runs the rules on some sessions, and keeps only what is small."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.fleet.rows import SessionRow, turn_rows, without_blocks
from ctxdbg.model import Session, Trace
from ctxdbg.rules.base import Coverage, Rule
from ctxdbg.rules.engine import Configured, configured_rules, merge_scans
from ctxdbg.rules.joining import JoinedRule
from ctxdbg.rules.scanning import Scan, scan_session

_WHOLE = Coverage(True)
_WITHIN_SESSIONS = Coverage(True, "stats runs it on each session by itself")


class Joinable(NamedTuple):
    """The hits of one session that a `JoinedRule` may have to see beside those of another."""

    rule: str
    hits: bytes
    offered: list[tuple[int, int]]
    sought: set[int]


class ScannedSession(NamedTuple):
    opening: int
    row: bytes
    """Its `SessionRow`, which stays pickled until the very end."""
    joinables: list[Joinable]


@dataclass
class Scanned:
    sessions: list[ScannedSession] = field(default_factory=list)
    coverage: defaultdict[str, set[Coverage]] = field(default_factory=lambda: defaultdict(set))
    """Each rule's distinct accounts of how much it could judge."""
    silenced: int = 0
    calls: int = 0


def scan_sessions(groups: Sequence[list[Session]], lent: Iterable[Session], config: Config) -> Scanned:
    """Scan the sessions of each group, which were arranged together. Those `lent` are only compared with."""
    own = [session for group in groups for session in group]
    rules = configured_rules(config)
    analysis = Analysis(Trace([*own, *lent]), config)
    analysis.count_everything()
    scanned = Scanned()
    for group in groups:
        paths = tuple(dict.fromkeys(turn.call.path for session in group for turn in session.turns()))
        for session in group:
            scan = scan_session(analysis, session, [rule for rule, _ in rules])
            hits = _without_coverage(scan, rules, scanned.coverage)
            verdict = merge_scans([hits], [pair for pair in rules if pair[0].id in hits], config)
            turns, findings = turn_rows(analysis, session), without_blocks(verdict.findings)
            alone = len(group) == 1 and session.main.turns[0].call.request.client is not None
            row = pickle.dumps(SessionRow(session.ref, paths, alone, turns, findings))
            joinables = [
                _joinable(rule, hits[rule.id])
                for rule, _ in rules
                if rule.id in hits and isinstance(rule, JoinedRule)
            ]
            scanned.sessions.append(ScannedSession(turns[0].ref.order, row, joinables))
            scanned.silenced += verdict.silenced
            scanned.calls += len(turns)
    return scanned


def _without_coverage(scan: Scan, rules: Sequence[Configured], into: defaultdict[str, set[Coverage]]) -> Scan:
    hits = {}
    for rule, _ in rules:
        stated = [item for item in scan[rule.id] if isinstance(item, Coverage)]
        into[rule.id].update(stated or [_WITHIN_SESSIONS if _needs_others(rule) else _WHOLE])
        if len(stated) < len(scan[rule.id]):
            hits[rule.id] = [item for item in scan[rule.id] if not isinstance(item, Coverage)]
    return hits


def _needs_others(rule: Rule[Any]) -> bool:
    return rule.needs_all_files and not isinstance(rule, JoinedRule)


def _joinable(rule: JoinedRule[Any], hits: list[Any]) -> Joinable:
    offered = [offer for hit in hits for offer in rule.offered(hit)]
    return Joinable(rule.id, pickle.dumps(hits), offered, {key for hit in hits for key in rule.sought(hit)})
