"""Chooses what goes on the page: one session, or a fleet with its worst sessions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.cli.fleets import open_results
from ctxdbg.cli.inputs import choose_trace, open_input
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.ingest.formats.export import labelled_call
from ctxdbg.ingest.formats.load import trace_files
from ctxdbg.ingest.formats.paths import size_of
from ctxdbg.ingest.threads.selection import select_threads
from ctxdbg.ingest.threads.sessions import arrange
from ctxdbg.model import Store, Thread, Trace, replace
from ctxdbg.pipeline.advice.project import Project
from ctxdbg.pipeline.loading import LoadedInput, load_input, results_of
from ctxdbg.pipeline.results import InputResults, SessionResult
from ctxdbg.pipeline.selection import NO_VALUE
from ctxdbg.pipeline.verdicts import verdict_on
from ctxdbg.rewrite.redaction import Redactor
from ctxdbg.support.workers import usable_cores
from ctxdbg.views.advice import advice_view
from ctxdbg.views.session import SessionView, session_view
from ctxdbg.views.stats import StatsView, stats_view

_MOST_SESSIONS = 3
_MOST_BYTES_READ_WHOLE = 32 << 20


class PageScope(NamedTuple):
    config: Config
    session: str | None
    thread: str | None
    by: str | None
    redactor: Redactor | None
    redacts_calls: bool
    """False if the page shows no text. Stand-ins would then only change its token counts."""


class PageViews(NamedTuple):
    sessions: dict[str, SessionView]
    """By the id that a session has in the fleet."""
    fleet: StatsView | None
    inputs: list[str]


class _Chosen(NamedTuple):
    id: str
    loaded: LoadedInput
    threads: list[Thread]


def gather(paths: Sequence[str], scope: PageScope) -> PageViews:
    paths, config = choose_trace(paths, scope.config)
    is_narrowed = scope.session or scope.thread
    loaded: LoadedInput | None = None
    if is_narrowed or size_of(paths) <= _MOST_BYTES_READ_WHOLE:
        loaded = open_input(paths, config)
        is_fleet = not is_narrowed and len(loaded.analysis.trace.sessions) > 1
        fleet = _fleet_view(_results(loaded), scope) if is_fleet else None
        files = loaded.analysis.trace.files
    else:
        with open_results(paths, config) as results:
            fleet, files = _fleet_view(results, scope), results.files
        if fleet.whole.sessions == 1:
            loaded, fleet = load_input(trace_files(paths), config, workers=usable_cores()), None
    if fleet:
        chosen = _sessions_to_open(fleet, loaded, config)
    else:
        chosen = iter([_named_session(loaded, scope)] if loaded else [])
    views = dict(_session_views(chosen, scope.redactor if scope.redacts_calls else None))
    ids, fleet = scope.redactor.redact(([*views], fleet)) if scope.redactor else ([*views], fleet)
    return PageViews(dict(zip(ids, views.values(), strict=True)), fleet, [file.path for file in files])


@lru_cache(maxsize=1)
def _results(loaded: LoadedInput) -> InputResults:
    return loaded.results(workers=usable_cores())


def _fleet_view(results: InputResults, scope: PageScope) -> StatsView:
    project, redactor = Project(), scope.redactor
    sessions = project.collecting(_noting_ids(results.sessions, redactor) if redactor else results.sessions)
    fleet = stats_view(replace(results, sessions=sessions), scope.by)
    if redactor:
        label = fleet.by.removeprefix("metadata.")
        redactor.note_ids((label, group.key) for group in fleet.groups if group.key != NO_VALUE)
    return replace(fleet, advice=advice_view(project, scope.config.redact.patterns))


def _noting_ids(sessions: Iterable[SessionResult], redactor: Redactor) -> Iterator[SessionResult]:
    """Any session's user may be named on the page, so the redactor learns them all."""
    for session in sessions:
        redactor.note_ids([*session.turns[0].fields, *(("user", turn.user) for turn in session.turns)])
        yield session


def _named_session(loaded: LoadedInput, scope: PageScope) -> _Chosen:
    threads = select_threads(loaded.analysis.trace, scope.session, scope.thread)
    if len({thread.session for thread in threads}) > 1:
        raise UsageError(f"several sessions have the thread {scope.thread}", "Name one with --session.")
    return _Chosen(threads[0].session.id, loaded, threads)


def _sessions_to_open(fleet: StatsView, loaded: LoadedInput | None, config: Config) -> Iterator[_Chosen]:
    """Choose the worst sessions and each fault's worst example, if their files are small enough to read."""
    if loaded and fleet.whole.sessions <= _MOST_SESSIONS:
        yield from (
            _Chosen(session.id, loaded, session.threads) for session in loaded.analysis.trace.sessions
        )
        return
    ids_by_files: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    examples = [session.worst for session in fleet.worst_sessions[:_MOST_SESSIONS]]
    for example in examples + [rule.worst for rule in fleet.whole.ranked_rules]:
        fleet_id, (paths, id_in_files, _) = example.session_id, example.location
        ids_by_files[() if loaded else paths][fleet_id if loaded else id_in_files] = fleet_id
    for paths, ids in ids_by_files.items():
        if loaded or size_of(paths) <= _MOST_BYTES_READ_WHOLE:
            source = loaded or load_input(trace_files(paths), config)
            sessions = {session.id: session for session in source.analysis.trace.sessions}
            yield from (
                _Chosen(ids[name], source, sessions[name].threads) for name in ids if name in sessions
            )


def _session_views(chosen: Iterable[_Chosen], redactor: Redactor | None) -> Iterator[tuple[str, SessionView]]:
    for loaded, group in groupby(chosen, key=lambda session: session.loaded):
        analysis = _redacted(loaded.analysis, redactor) if redactor else loaded.analysis
        results = list((results_of(analysis) if redactor else _results(loaded)).sessions)
        for session in group:
            orders = {turn.order for thread in session.threads for turn in thread.turns}
            threads = [thread for thread in analysis.trace.threads() if thread.turns[0].order in orders]
            turns = (turn for thread in threads for turn in thread.turns)
            yield session.id, session_view(analysis, threads, verdict_on(results, turns, analysis.config))


def _redacted(analysis: Analysis, redactor: Redactor) -> Analysis:
    """Redact before anything is analysed, so that no finding quotes half a secret."""
    trace, config = analysis.trace, analysis.config
    calls = [
        labelled_call(turn, inferred_too=True) for turn in sorted(trace.turns(), key=lambda turn: turn.order)
    ]
    calls, files, skipped, pins = redactor.redact((calls, trace.files, trace.skipped, config.pins))
    pins = tuple(replace(pin, spellings=()) for pin in pins)
    return Analysis(Trace(arrange(calls, Store()), files, skipped), replace(config, pins=pins))
