"""Runs the rules on each session of an analysis, and keeps only the small results."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, starmap
from typing import Any

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.config.judge import LOCAL
from ctxdbg.ingest.formats.audit import nothing_to_check
from ctxdbg.ingest.threads.membership import SessionStart, start_of
from ctxdbg.model import Session, SessionRef
from ctxdbg.pipeline.advice.observations import Observations
from ctxdbg.pipeline.advice.observing import observe
from ctxdbg.pipeline.profiles import SessionRecord, session_record
from ctxdbg.pipeline.turn_rows import TurnRow, turn_rows
from ctxdbg.rules.base import Rule
from ctxdbg.rules.engine import Scan, configured_rules, scan_session
from ctxdbg.rules.grouping import grouped
from ctxdbg.rules.joining import JoinedRule
from ctxdbg.support.workers import CAN_FORK, map_in_processes

WORTH_WORKERS_FROM_TURNS = 1_000
_BATCHES_PER_WORKER = 4


class ScannedSession(Struct):
    """Everything that can be learned from one session without the others. This is what is cached."""

    ref: SessionRef
    """Its id is provisional until `results.finish` has seen all sessions."""
    start: SessionStart
    paths: tuple[str, ...]
    turns: list[TurnRow]
    scan: Scan
    nothing_to_check: str
    """If no rule could have found a fault in it, the reason. Otherwise empty."""
    record: SessionRecord | None
    """The data for a baseline, if that was requested."""
    observations: Observations


def scan_sessions(
    analysis: Analysis, *, for_baseline: bool = False, workers: int = 1
) -> list[ScannedSession]:
    """Return what is kept of each session. The result is the same with any number of workers."""
    rules, sessions = [rule for rule, _ in configured_rules(analysis.config)], analysis.trace.sessions
    if len(rules) > 1:
        analysis.count_everything()

    def scan_whole(positions: range) -> list[ScannedSession]:
        batch = (sessions[position] for position in positions)
        return [_scanned(analysis, s, scan_session(analysis, s, rules), for_baseline) for s in batch]

    if not _is_worth_forking(analysis, workers):
        return scan_whole(range(len(sessions)))
    for turn in analysis.trace.turns():  # Do this before the fork, so that it is done only once.
        analysis.size(turn)
    batches = workers * _BATCHES_PER_WORKER
    if len(sessions) < batches:
        scans = zip(sessions, _scans_by_rule_group(analysis, rules, workers), strict=True)
        return [_scanned(analysis, session, scan, for_baseline) for session, scan in scans]
    edges = [len(sessions) * batch // batches for batch in range(batches + 1)]
    with map_in_processes(scan_whole, list(starmap(range, pairwise(edges))), workers) as results:
        return list(chain.from_iterable(results))


def _scanned(analysis: Analysis, session: Session, scan: Scan, for_baseline: bool) -> ScannedSession:
    calls = [turn.call for turn in session.turns()]
    return ScannedSession(
        session.ref,
        start_of(session),
        tuple(dict.fromkeys(call.path for call in calls)),
        turn_rows(analysis, session),
        scan,
        nothing_to_check(calls),
        session_record(analysis, session) if for_baseline else None,
        observe(analysis, session),
    )


def _scans_by_rule_group(analysis: Analysis, rules: Sequence[Rule[Any]], workers: int) -> list[Scan]:
    """Divide the work on a few long sessions. The rules of a group share analyses, so they stay together."""
    sessions, groups = analysis.trace.sessions, list(grouped(rules, lambda rule: rule.group))

    def scan_with(group: int) -> list[Scan]:
        return [scan_session(analysis, session, groups[group]) for session in sessions]

    scans = [Scan() for _ in sessions]
    with map_in_processes(scan_with, range(len(groups)), workers) as results:
        for partial_scans in results:
            for scan, partial_scan in zip(scans, partial_scans, strict=True):
                scan.update(partial_scan)
    return scans


def join_evidence(scans: dict[SessionRef, Scan], rules: Iterable[Rule[Any]]) -> None:
    """Give each joined rule the evidence of all sessions, and add what it finds to their hits."""
    for rule in rules:
        if isinstance(rule, JoinedRule):
            evidence = [item for scan in scans.values() for item in scan.evidence.pop(rule.id, ())]
            for finding in rule.join(evidence):
                scans[finding.turn.session].hits.setdefault(rule.id, []).append(finding)


def _is_worth_forking(analysis: Analysis, workers: int) -> bool:
    """False with a local judge, which uses all cores already. Each worker would also load its model."""
    turns = sum(len(thread.turns) for thread in analysis.trace.threads())
    return (
        CAN_FORK and workers > 1 and turns >= WORTH_WORKERS_FROM_TURNS and analysis.config.judge.use != LOCAL
    )
