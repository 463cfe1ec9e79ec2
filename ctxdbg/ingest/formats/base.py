"""The interface of a reader: its `Format`, the `Source` that it reads, and a helper to make a `Call`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import clean_url, read_error, read_reply, read_request, read_usage
from ctxdbg.ingest.dialects.requests import is_secret_field
from ctxdbg.ingest.formats.dependencies import Dependency, FileFinder, existing_files
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Labels, Skipped, Store, replace
from ctxdbg.support.text.json import TOO_DEEP, Json, as_text

T = TypeVar("T")

REQUEST_LOG = "request-log"
RESPONSE_KEYS = ("response", "response_sse", "output", "response_body", "completion", "resp")
TIME_KEYS = ("timestamp", "ts", "time", "start_time", "created_at", "created")

_UNLABELLED = Labels()
_LONGEST_LABEL = 200


class Score(IntEnum):
    """How sure a reader is that a file is in its format. A specific format should outscore a generic one."""

    NO = 0
    POSSIBLE = 1
    LIKELY = 2
    CERTAIN = 3


@dataclass
class Source:
    """One file that is being read. If the file is a JSON array, each element is a record."""

    path: str
    store: Store
    records: Iterator[Record] = field(default_factory=lambda: iter(()))
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Notes for the user. If the file has no calls, they are shown as the reason."""
    companions: list[Path] = field(default_factory=list)
    """Other files that must be read with this one, such as the logs of sub-agents."""
    warnings: list[str] = field(default_factory=list)
    """Problems that the user may want to fix, although the file could be read."""
    dependencies: list[Dependency] = field(default_factory=list)
    on_body: Callable[[int, Json], None] | None = None
    """A callback that receives each request body with its line, because a `Call` does not keep the body."""
    line: int = 0
    """The line that is being read inside `skipping_faults`, or 0 outside it."""

    def find_files(self, finder: FileFinder) -> list[Path]:
        """Find other files that the reader needs. If they change, the cached result is discarded."""
        self.dependencies.append(Dependency.of(finder))
        return self.dependencies[-1].paths

    def file_beside(self, name: str) -> Path | None:
        """Return the file of this name in the same folder, if there is one."""
        return next(iter(self.find_files(partial(existing_files, Path(self.path).parent / name))), None)

    def skip(self, line: int, reason: str) -> None:
        self.skipped.append(Skipped(self.path, line, reason))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @contextmanager
    def skipping_faults(self, line: int) -> Iterator[None]:
        """If the block raises `RecordError`, report the record as skipped and continue."""
        outer, self.line = self.line, line
        try:
            yield
        except RecordError as error:
            self.skip(line, str(error))
        except RecursionError:
            self.skip(line, TOO_DEEP)
        finally:
            self.line = outer

    def read_each(self, records: Iterable[Record], read: Callable[["Source", Record], T]) -> Iterator[T]:
        """Yield `read(self, record)` for each record. A record that raises `RecordError` is skipped."""
        for record in records:
            with self.skipping_faults(record.line):
                yield read(self, record)


def session_and_reply_ids(call: Call) -> Iterable[str]:
    return call.labels.session, call.reply.id


@dataclass(frozen=True)
class Format:
    name: str
    """The value of `--input-format`."""
    title: str
    score: Callable[[Sequence[Json]], Score]
    """Says how well the first records of a file match this format."""
    read: Callable[[Source], Iterable[Call]]
    join: Callable[[list[Call]], list[Call]] | None = None
    """Combines the calls from all files in this format, if a call or a session can span files."""
    sliceable: bool = False
    """True if the records are independent of each other, so that a large file can be read in slices."""
    generic: bool = False
    """True if the format is recognised by a common shape, which an unknown program's files may also have."""
    links: Callable[[Call], Iterable[str]] = session_and_reply_ids
    """Used with `join`. Files whose calls share one of these ids must be read together."""


def score_if_any(score: Score, matches: Callable[[Json], object]) -> Callable[[Sequence[Json]], Score]:
    """Make a scoring function that returns `score` if any record of the sample matches."""
    return lambda sample: score if any(map(matches, sample)) else Score.NO


def short_values(values: Json) -> tuple[tuple[str, str], ...]:
    """Return the short strings, numbers and flags by which calls could be grouped. Secrets are left out."""
    return tuple(
        (key, as_text(value))
        for key, value in values.items()
        if isinstance(value, int | float) or (isinstance(value, str) and len(value) <= _LONGEST_LABEL)
        if not is_secret_field(key)
    )


def read_exchange(
    source: Source,
    line: int,
    request: Json,
    response: Any = None,
    *,
    labels: Labels = _UNLABELLED,
    url: Any = "",
    status: int | None = None,
    error: Any = None,
    usage: Any = None,
    timestamp: float | None = None,
    latency_ms: float | None = None,
) -> Call:
    """Make a call from a request and its response. `error` and `usage` are used if the response has none."""
    reply = read_reply(response, source.store, status)
    if error and (reply.error is None or not response):
        reply = replace(reply, error=read_error(error, status))
    if usage and reply.usage.input is None:
        reply = replace(reply, usage=read_usage(usage))
    if source.on_body:
        source.on_body(line, request)
    url = clean_url(url)
    sent = read_request(request, source.store, url)
    return Call(source.path, line, sent, reply, labels, timestamp, latency_ms, url)
