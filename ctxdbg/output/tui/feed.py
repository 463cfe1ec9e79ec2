"""Reads and analyses the trace on a thread of its own, once or for as long as it grows."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from textual.message import Message

from ctxdbg.config import Config
from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.following import Follower
from ctxdbg.ingest.formats.paths import size_of
from ctxdbg.ingest.threads import load_trace
from ctxdbg.ingest.threads.sessions import trace_of
from ctxdbg.model import Trace
from ctxdbg.rewrite.redaction.raw_records import RawRecords
from ctxdbg.tokens.meter import Meters
from ctxdbg.views.replay import Results

POLL_SECONDS = 0.3
_REST_FACTOR = 2
"""A refresh of a large trace takes long, and the UI shares the interpreter with it."""


@dataclass(frozen=True)
class ReplayOptions:
    """What the user asked to see."""

    paths: Sequence[str]
    config: Config
    input_format: str | None = None
    session: str | None = None
    thread: str | None = None
    turn: str | None = None
    follow: bool = False


@dataclass
class Progressed(Message):
    stage: str
    done: int = 0
    total: int = 0
    """In bytes; 0 where it is not known."""


@dataclass
class Loaded(Message):
    results: Results
    replaced: Sequence[str] = ()


@dataclass
class Stalled(Message):
    """A followed trace cannot be read just now."""

    reason: str


@dataclass
class Failed(Message):
    error: Exception


class Feed:
    def __init__(self, order: ReplayOptions, post: Callable[[Message], object]) -> None:
        self._order = order
        self._post = post
        self._records = RawRecords()
        self._meters = Meters(order.config.encoding)
        self._stopped = threading.Event()
        self._done = self._total = 0

    def start(self) -> None:
        # A daemon, so that quitting never waits for a gigabyte or for a silent pipe.
        threading.Thread(target=self._run, name="ctxdbg-feed", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        order = self._order
        try:
            self._total = size_of(order.paths)
            reading = replace(order.config.reading, input_format=order.input_format)
            if order.follow:
                self._follow(Follower(order.paths, reading))
            else:
                self._publish(load_trace(order.paths, reading, self._advance))
        except Exception as error:  # the app ends with it; left on this thread it would be lost
            self._post(Failed(error))

    def _follow(self, follower: Follower) -> None:
        if not self._refresh(follower):
            self._post(Progressed("Waiting for the first model call"))
        rest, complaint = POLL_SECONDS, ""
        while not self._stopped.wait(rest):
            started = time.monotonic()
            try:
                self._refresh(follower)
                complaint = ""
            except InputError as error:  # in the middle of a rotation, there is no file
                if error.message != complaint:
                    self._post(Stalled(complaint := error.message))
            rest = max(POLL_SECONDS, _REST_FACTOR * (time.monotonic() - started))

    def _refresh(self, follower: Follower) -> bool:
        if reading := follower.poll(self._advance):
            self._publish(trace_of(reading, follower.store), follower.replaced)
        return reading is not None

    def _advance(self, count: int) -> None:
        self._done += count
        self._post(Progressed("Reading", self._done, self._total))

    def _publish(self, trace: Trace, replaced: Sequence[str] = ()) -> None:
        self._post(Progressed("Counting tokens and running the rules"))
        self._post(Loaded(Results(trace, self._order.config, self._records, self._meters), replaced))
