"""Runs each rule's scan on each session, on all cores where that pays."""

from collections.abc import Sequence
from typing import Any

from ctxdbg.analysis import Analysis
from ctxdbg.config.judge import LOCAL
from ctxdbg.model import Session, Trace
from ctxdbg.rules.base import Coverage, Rule
from ctxdbg.rules.catalogue import failure_of
from ctxdbg.rules.merging import grouped
from ctxdbg.support.workers import CAN_FORK, map_in_processes

Scan = dict[str, list[Any]]
"""What each rule yielded for one session."""

WORTH_WORKERS_FROM_TURNS = 1_000
_BATCHES_PER_WORKER = 4


def scan_session(analysis: Analysis, session: Session, rules: Sequence[Rule[Any]]) -> Scan:
    scan: Scan = {}
    for rule in rules:
        try:
            scan[rule.id] = list(rule.scan(analysis, session))
        except Exception as error:
            scan[rule.id] = [Coverage(False, failure_of(rule, error), broken=True)]
    return scan


def scan_trace(analysis: Analysis, rules: Sequence[Rule[Any]], workers: int = 1) -> list[Scan]:
    """Return a scan for each session. The result is the same with any number of workers."""
    sessions = analysis.trace.sessions
    if len(rules) > 1:
        analysis.count_everything()
    if not _pays_to_fork(analysis, workers):
        return [scan_session(analysis, session, rules) for session in sessions]
    for turn in analysis.trace.turns():  # ahead of the fork, so that it is done once
        analysis.size(turn)
    tasks = _tasks(len(sessions), rules, workers)

    def work(task: int) -> list[Scan]:
        places, chosen = tasks[task]
        return [scan_session(analysis, sessions[place], chosen) for place in places]

    scans: list[Scan] = [{} for _ in sessions]
    with map_in_processes(work, range(len(tasks)), workers) as results:
        for (places, _), found in zip(tasks, results, strict=True):
            for place, scan in zip(places, found, strict=True):
                scans[place] |= scan
    return scans


def scan_apart(
    analysis: Analysis, traces: Sequence[Trace], rules: Sequence[Rule[Any]], workers: int
) -> list[list[Scan]]:
    """Scan parts of a trace that are to know nothing of each other, each in one process."""

    def work(place: int) -> list[Scan]:
        return scan_trace(analysis.of(traces[place]), rules)

    places = range(len(traces))
    if not _pays_to_fork(analysis, workers):
        return list(map(work, places))
    with map_in_processes(work, places, workers) as results:
        return list(results)


def _pays_to_fork(analysis: Analysis, workers: int) -> bool:
    """A local judge uses all cores by itself, and each worker would load its model."""
    turns = sum(len(thread.turns) for thread in analysis.trace.threads())
    return (
        CAN_FORK and workers > 1 and turns >= WORTH_WORKERS_FROM_TURNS and analysis.config.judge.use != LOCAL
    )


def _tasks(
    sessions: int, rules: Sequence[Rule[Any]], workers: int
) -> list[tuple[range, Sequence[Rule[Any]]]]:
    """Share out the sessions. Where they are few, share out the groups, whose rules use the same analyses."""
    batches = workers * _BATCHES_PER_WORKER
    if sessions >= batches:
        return [(range(start, sessions, batches), rules) for start in range(batches)]
    return [(range(sessions), group) for group in grouped(rules, lambda rule: rule.group)]
