"""What goes on the page: one session, or a fleet with the first few sessions to open."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.cli.fleets import open_results
from ctxdbg.cli.inputs import choose_trace, open_input
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.ingest.formats.export import addressed
from ctxdbg.ingest.formats.load import trace_files
from ctxdbg.ingest.formats.paths import size_of
from ctxdbg.ingest.threads.selection import select_threads
from ctxdbg.ingest.threads.sessions import arrange
from ctxdbg.model import Store, Thread, Trace
from ctxdbg.pipeline.loading import LoadedInput, load_input, results_of
from ctxdbg.pipeline.results import SessionResult
from ctxdbg.pipeline.verdicts import verdict_on
from ctxdbg.rewrite.redaction import Redactor, Secret
from ctxdbg.support.workers import usable_cores
from ctxdbg.views.session import SessionView, session_view
from ctxdbg.views.stats import StatsView, stats_view

_MOST_SESSIONS = 3
_MOST_BYTES_READ_WHOLE = 32 << 20


class PageScope(NamedTuple):
    config: Config
    session: str | None
    thread: str | None
    by: str | None
    redacted: bool


class Gathered(NamedTuple):
    sessions: list[SessionView]
    fleet: StatsView | None
    inputs: list[str]
    conceal: Callable[[Any], Any]
    """Redacts the fleet's data, if that was asked for, with the same stand-ins as the sessions have."""


class _Chosen(NamedTuple):
    analysis: Analysis
    threads: list[Thread]
    results: list[SessionResult]


def gather(paths: Sequence[str], scope: PageScope) -> Gathered:
    paths, input_format = choose_trace(paths, scope.config.input_format)
    config, narrowed = replace(scope.config, input_format=input_format), scope.session or scope.thread
    redactor = Redactor(config.redact.patterns) if scope.redacted else None
    if narrowed or size_of(paths) <= _MOST_BYTES_READ_WHOLE:
        whole = open_input(paths, config)
        results = whole.results(workers=usable_cores())
        is_fleet = not narrowed and len(whole.analysis.trace.sessions) > 1
        fleet = stats_view(results, scope.by) if is_fleet else None
        sessions, files = list(results.sessions), results.files
    else:
        with open_results(paths, config) as results:
            whole, fleet, files = None, stats_view(results, scope.by), results.files
        if fleet.whole.sessions == 1:
            whole, fleet = load_input(trace_files(paths), config, workers=usable_cores()), None
        sessions = list(whole.results().sessions) if whole else []
    if whole and not fleet:
        threads = select_threads(whole.analysis.trace, scope.session, scope.thread)
        if len({thread.session for thread in threads}) > 1:
            raise UsageError(f"several sessions have the thread {scope.thread}", "Name one with --session.")
        chosen = [_Chosen(whole.analysis, threads, sessions)]
    else:
        chosen = _sessions_to_open(fleet, whole, sessions, config)
    if redactor:
        chosen = _redacted(chosen, redactor)
        for group in fleet.groups if fleet and fleet.by in ("user", "user_id") else ():
            redactor.note(group.key, Secret.USER_ID)
    views = [
        session_view(analysis, threads, verdict_on(sessions, (t for th in threads for t in th.turns), config))
        for analysis, threads, sessions in chosen
    ]
    return Gathered(
        views, fleet, [file.path for file in files], redactor.values if redactor else lambda data: data
    )


def _sessions_to_open(
    fleet: StatsView | None, whole: LoadedInput | None, results: list[SessionResult], config: Config
) -> list[_Chosen]:
    """Choose all of a few sessions. Of many, choose the worst whose files are small enough to read."""
    if whole and len(results) <= _MOST_SESSIONS:
        return [
            _Chosen(whole.analysis, session.threads, results) for session in whole.analysis.trace.sessions
        ]
    chosen = []
    for worst in fleet.worst_sessions[:_MOST_SESSIONS] if fleet else ():
        paths, local_id, _ = worst.worst.location
        if whole or size_of(paths) <= _MOST_BYTES_READ_WHOLE:
            loaded = whole or load_input(trace_files(paths), config)
            its_results = results or list(loaded.results().sessions)
            wanted = worst.ref.id if whole else local_id
            same = (session for session in loaded.analysis.trace.sessions if session.id == wanted)
            chosen += [_Chosen(loaded.analysis, session.threads, its_results) for session in same]
    return chosen


def _redacted(chosen: list[_Chosen], redactor: Redactor) -> list[_Chosen]:
    """Redact before anything is analysed, so that no finding quotes half a secret."""
    again: dict[Analysis, tuple[Analysis, list[SessionResult]]] = {}
    result = []
    for analysis, threads, _ in chosen:
        if analysis not in again:
            trace, config = analysis.trace, analysis.config
            turns = sorted(trace.turns(), key=lambda turn: turn.order)
            calls = redactor.calls([addressed(turn, inferred_too=True) for turn in turns])
            files = [replace(file, notes=tuple(redactor.values(list(file.notes)))) for file in trace.files]
            pins = tuple(replace(pin, text=redactor.values(pin.text), spellings=()) for pin in config.pins)
            rebuilt = Trace(arrange(calls, Store()), files, trace.skipped)
            redacted = Analysis(rebuilt, replace(config, pins=pins))
            again[analysis] = redacted, list(results_of(redacted).sessions)
        orders = {turn.order for thread in threads for turn in thread.turns}
        redacted, results = again[analysis]
        same = [thread for thread in redacted.trace.threads() if thread.turns[0].order in orders]
        result.append(_Chosen(redacted, same, results))
    return result
