"""Reads a whole input in this process. Use it for a small input, or if a command shows turns."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.ingest.formats.dependencies import existing_files
from ctxdbg.ingest.formats.load import LoadedCalls, read_with_companions
from ctxdbg.ingest.formats.paths import Candidate
from ctxdbg.ingest.records import Progress
from ctxdbg.ingest.threads.sessions import trace_of
from ctxdbg.model import Call, Skipped, Store, TraceFile
from ctxdbg.pipeline import cache
from ctxdbg.pipeline.results import InputResults, SessionOutline, finish
from ctxdbg.pipeline.scanning import ScannedSession, join_evidence, scan_sessions
from ctxdbg.pipeline.stored import StoredSession, restore, stored
from ctxdbg.rules.engine import configured_rules


class Totals(NamedTuple):
    """The figures that are known right after reading, before any session is scanned."""

    calls: int = 0
    tokens: int = 0
    """The input tokens that the providers reported."""

    @classmethod
    def of(cls, calls: Sequence[Call]) -> "Totals":
        return cls(len(calls), sum(call.reply.usage.input or 0 for call in calls))


class ScannedFiles(Struct):
    """What the cache holds for some files that were read and scanned together."""

    files: list[TraceFile]
    skipped: list[Skipped]
    repeated_calls: int
    sessions: list[StoredSession]
    links: set[int] | None
    """Files that share one of these must be scanned together. None if they must be split into fragments."""
    totals: Totals


def cache_entry(files: Sequence[Candidate], config: Config, *, for_baseline: bool) -> cache.CacheEntry:
    """Return the cache entry for some files. A pipe or a URL can change, so it is never cached."""
    on_disk = all(existing_files(Path(file.path)) and not file.path.startswith("/dev/") for file in files)
    # `named` matters only for a file without calls, and such a file is never cached on its own.
    names = [(file.path, Path(file.path).absolute(), file.named and len(files) > 1) for file in files]
    return cache.CacheEntry(config, [for_baseline, names], usable=on_disk)


class LoadedInput:
    """A trace in memory, which can scan itself or take its results from the cache."""

    def __init__(self, files: Sequence[Candidate], loaded: LoadedCalls, store: Store, config: Config) -> None:
        self.analysis = Analysis(trace_of(loaded, store), config)
        self._files = files
        self._loaded = loaded

    def results(self, *, for_baseline: bool = False, workers: int = 1) -> InputResults:
        config = self.analysis.config
        entry = cache_entry(self._files, config, for_baseline=for_baseline)
        if not (scanned := entry.recall()):
            scanned = self.scan(entry, for_baseline=for_baseline, workers=workers)
            cache.prune(config)
        return results_from(scanned, config)

    def scan(self, entry: cache.CacheEntry, *, for_baseline: bool, workers: int = 1) -> ScannedFiles:
        trace, loaded = self.analysis.trace, self._loaded
        sessions = scan_sessions(self.analysis, for_baseline=for_baseline, workers=workers)
        scanned = ScannedFiles(
            trace.files,
            trace.skipped,
            trace.repeated_calls,
            stored(sessions),
            loaded.links(),
            Totals.of(loaded.calls),
        )
        # Don't cache a failure of the judge, which may answer the next time.
        if not any(session.scan.broken for session in sessions):
            entry.keep(scanned, loaded.dependencies)
        return scanned


def load_input(
    files: Sequence[Candidate], config: Config, progress: Progress | None = None, workers: int = 1
) -> LoadedInput:
    store = Store()
    return LoadedInput(
        files, read_with_companions(files, store, config.reading, progress, workers), store, config
    )


def results_from(scanned: ScannedFiles, config: Config) -> InputResults:
    sessions = list(map(restore, scanned.sessions))
    return _finished(sessions, scanned.files, scanned.skipped, scanned.repeated_calls, config)


def results_of(analysis: Analysis, *, for_baseline: bool = False) -> InputResults:
    """Scan a trace that the caller already holds. Its files may have changed since, so nothing is cached."""
    trace, sessions = analysis.trace, scan_sessions(analysis, for_baseline=for_baseline)
    return _finished(sessions, trace.files, trace.skipped, trace.repeated_calls, analysis.config)


def _finished(
    sessions: list[ScannedSession],
    files: list[TraceFile],
    skipped: list[Skipped],
    repeated: int,
    config: Config,
) -> InputResults:
    rules = (rule for rule, _ in configured_rules(config))
    join_evidence({session.ref: session.scan for session in sessions}, rules)
    outlines = [SessionOutline(session.start, session.paths) for session in sessions]
    return InputResults(files, skipped, repeated, list(finish(sessions, outlines, files, config)))
