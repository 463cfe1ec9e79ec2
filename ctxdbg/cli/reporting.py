"""What goes on the page: one session, or a fleet with the first few sessions to open."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.cli.fleets import open_fleet
from ctxdbg.cli.inputs import choose_trace, open_analysis
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.ingest.formats.export import addressed
from ctxdbg.ingest.formats.paths import expand, size_of
from ctxdbg.ingest.records import STDIN
from ctxdbg.ingest.threads import load_trace
from ctxdbg.ingest.threads.selection import select_threads
from ctxdbg.ingest.threads.sessions import arrange
from ctxdbg.model import Store, Thread, Trace
from ctxdbg.pipeline.survey import survey
from ctxdbg.rewrite.redaction import Redactor, Secret
from ctxdbg.rules import verdict_on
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


def gather(paths: Sequence[str], scope: PageScope) -> Gathered:
    paths, input_format = choose_trace(paths, scope.config.input_format)
    config, narrowed = replace(scope.config, input_format=input_format), scope.session or scope.thread
    redactor = Redactor(config.redact.patterns) if scope.redacted else None
    whole = open_analysis(paths, config) if narrowed or size_of(paths) <= _MOST_BYTES_READ_WHOLE else None
    fleet = None
    if whole is None or not (narrowed or len(whole.trace.sessions) == 1):
        if STDIN in paths:
            raise UsageError(
                "standard input holds several sessions", "Name one with --session, or give a file."
            )
        # What is wrong with the files is said once.
        with (
            survey(expand(paths), config) if whole else open_fleet(paths, [], config, None, None) as surveyed
        ):
            fleet = stats_view(surveyed, scope.by)
    if fleet and fleet.whole.sessions > 1:
        chosen, files = _sessions_to_open(fleet, whole, config), fleet.files
    else:
        whole, fleet = whole or open_analysis(paths, config), None
        threads, files = select_threads(whole.trace, scope.session, scope.thread), whole.trace.files
        if len({thread.session for thread in threads}) > 1:
            raise UsageError(f"several sessions have the thread {scope.thread}", "Name one with --session.")
        chosen = [(whole, threads)]
    if redactor:
        chosen = _redacted(chosen, redactor)
        for group in fleet.groups if fleet and fleet.by in ("user", "user_id") else ():
            redactor.note(group.key, Secret.USER_ID)
    views = [
        session_view(analysis, threads, verdict_on(analysis, (turn for one in threads for turn in one.turns)))
        for analysis, threads in chosen
    ]
    return Gathered(
        views, fleet, [file.path for file in files], redactor.values if redactor else lambda data: data
    )


_Chosen = tuple[Analysis, list[Thread]]


def _sessions_to_open(fleet: StatsView, whole: Analysis | None, config: Config) -> list[_Chosen]:
    """All of a few; else the worst, where their own files are small enough to read."""
    if whole and len(whole.trace.sessions) <= _MOST_SESSIONS:
        return [(whole, session.threads) for session in whole.trace.sessions]
    chosen = []
    for worst in fleet.worst_sessions[:_MOST_SESSIONS]:
        paths = worst.worst.paths
        if whole or size_of(paths) <= _MOST_BYTES_READ_WHOLE:
            analysis = whole or Analysis(load_trace(paths, config.reading), config)
            chosen += [(analysis, one.threads) for one in analysis.trace.sessions if one.ref == worst.ref]
    return chosen


def _redacted(chosen: list[_Chosen], redactor: Redactor) -> list[_Chosen]:
    """Redact before anything is analysed, so that no finding quotes half a secret."""
    again: dict[Analysis, Analysis] = {}
    result = []
    for analysis, threads in chosen:
        if analysis not in again:
            trace, config = analysis.trace, analysis.config
            turns = sorted(trace.turns(), key=lambda turn: turn.order)
            calls = redactor.calls([addressed(turn, inferred_too=True) for turn in turns])
            files = [replace(file, notes=tuple(redactor.values(list(file.notes)))) for file in trace.files]
            pins = tuple(replace(pin, text=redactor.values(pin.text), spellings=()) for pin in config.pins)
            rebuilt = Trace(arrange(calls, Store()), files, trace.skipped)
            again[analysis] = Analysis(rebuilt, replace(config, pins=pins))
        orders = {turn.order for thread in threads for turn in thread.turns}
        own = [thread for thread in again[analysis].trace.threads() if thread.turns[0].order in orders]
        result.append((again[analysis], own))
    return result
