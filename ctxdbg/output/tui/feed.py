"""Reads and analyses the trace on a background thread. With `--follow`, it goes on as the trace grows."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.message import Message

from ctxdbg.config import Config
from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.following import Follower
from ctxdbg.ingest.formats.load import LoadedCalls
from ctxdbg.ingest.formats.paths import size_of
from ctxdbg.ingest.threads import load_trace
from ctxdbg.ingest.threads.sessions import trace_of
from ctxdbg.model import Store, Trace
from ctxdbg.output.terminal.wording import short_path
from ctxdbg.views.replay import Results

POLL_SECONDS = 0.3
# After each kind of work, the feed waits this many times as long as the work took before it repeats it.
# Following then uses a bounded share of one core, however large the trace is.
_REST_AFTER_READING = 2
_REST_AFTER_RULES = 10
_REST_AFTER_SEARCH = 30


@dataclass(frozen=True)
class ReplayOptions:
    paths: Sequence[str]
    config: Config
    session: str | None = None
    thread: str | None = None
    turn: str | None = None
    follow: bool = False
    find_logs: Callable[[], Sequence[str]] | None = None
    """Returns the files of a coding agent's newest session. They are followed in addition to `paths`."""


@dataclass
class Progressed(Message):
    stage: str
    done: int = 0
    total: int = 0
    """In bytes; 0 where it is not known."""


@dataclass
class Loaded(Message):
    results: Results


@dataclass
class Noticed(Message):
    """Something happened to a followed trace that the user should know about."""

    text: str


@dataclass
class Failed(Message):
    error: Exception


class _Throttle:
    """Times a piece of work, and says when it has rested long enough to run again."""

    def __init__(self, rest_factor: float) -> None:
        self._rest_factor = rest_factor
        self._ready_at = 0.0

    def run(self, work: Callable[[], None]) -> None:
        if time.monotonic() >= self._ready_at:
            started = time.thread_time()
            work()
            self._ready_at = time.monotonic() + self._rest_factor * (time.thread_time() - started)


class Feed:
    def __init__(self, options: ReplayOptions, post: Callable[[Message], object]) -> None:
        self._options = options
        self._post = post
        self._stopped = threading.Event()
        self._bytes_read = self._total_bytes = 0
        self._follower = Follower(options.paths, options.config.reading)
        self._seen_logs: set[str] = set()
        self._results: Results | None = None
        self._store: Store | None = None
        self._contents: object = None

    def start(self) -> None:
        # The thread is a daemon, so that quitting never waits for a large file or a silent pipe.
        threading.Thread(target=self._run, name="ctxdbg-feed", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        options = self._options
        try:
            self._total_bytes = size_of(options.paths)
            if options.follow:
                self._follow()
            else:
                self._analyse(load_trace(options.paths, options.config.reading, self._advance))
        except Exception as error:  # The app reports it. On this thread, it would be lost.
            self._post(Failed(error))

    def _follow(self) -> None:
        search, reading, rules = map(_Throttle, (_REST_AFTER_SEARCH, _REST_AFTER_READING, _REST_AFTER_RULES))
        self._find_newer_session()
        self._read()
        if not self._results:
            self._post(Progressed("Waiting for the first model call"))
        last_error = ""
        while not self._stopped.wait(POLL_SECONDS):
            try:
                search.run(self._find_newer_session)
                reading.run(self._read)
                last_error = ""
            except InputError as error:  # For a moment during a log rotation, there is no file.
                if error.message != last_error:
                    self._post(Noticed(f"{error.message}. Still following."))
                last_error = error.message
            rules.run(self._run_rules)

    def _find_newer_session(self) -> None:
        """Never go back to an earlier log, or two agents in one folder would take turns on the screen."""
        logs = self._options.find_logs() if self._options.find_logs else ()
        if not self._seen_logs.issuperset(logs):
            if self._seen_logs and self._seen_logs.isdisjoint(logs):
                self._post(Noticed("A new session has started. Following it now."))
            self._seen_logs.update(logs)
            self._follower.paths = [*self._options.paths, *logs]

    def _read(self) -> None:
        if not (reading := self._follower.poll(self._advance)):
            return
        for path in self._follower.replaced:
            self._post(Noticed(f"{short_path(path)} was truncated or replaced. Showing its new contents."))
        # Most lines of an agent's log, such as tool results and progress, add no model call.
        if (contents := _contents_of(reading)) == self._contents:
            return
        trace = trace_of(reading, self._follower.store)
        if self._results and self._store is self._follower.store:
            self._publish(self._results.extended(trace))
        else:
            self._analyse(trace)
        self._store, self._contents = self._follower.store, contents

    def _run_rules(self) -> None:
        if self._results and not self._results.is_checked:
            self._publish(self._results.checked())

    def _advance(self, byte_count: int) -> None:
        self._bytes_read += byte_count
        self._post(Progressed("Reading", self._bytes_read, self._total_bytes))

    def _analyse(self, trace: Trace) -> None:
        self._post(Progressed("Counting tokens and running the rules"))
        self._publish(Results.of(trace, self._options.config))

    def _publish(self, results: Results) -> None:
        self._results = results
        self._post(Loaded(results))


def _contents_of(reading: LoadedCalls) -> object:
    calls = [(call.path, call.line, call.request, call.reply, call.labels) for call in reading.calls]
    return calls, reading.skipped
