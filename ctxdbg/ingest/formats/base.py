"""What a reader is, what it is given, and how it makes a call of a request and its response."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any

from ctxdbg.capture.recorder.secret_names import holds_secrets
from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import clean_url, read_error, read_reply, read_request, read_usage
from ctxdbg.ingest.formats.dependencies import Dependency, FileFinder, existing_files
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Labels, Skipped, Store, replace
from ctxdbg.support.text.json import TOO_DEEP, Json, as_text

REQUEST_LOG = "request-log"
RESPONSE_KEYS = ("response", "response_sse", "output", "response_body", "completion", "resp")
TIME_KEYS = ("timestamp", "ts", "time", "start_time", "created_at", "created")

_UNLABELLED = Labels()
_LONGEST_LABEL = 200


class Score(IntEnum):
    """How sure a format is of a sample. Specific beats generic."""

    NO = 0
    POSSIBLE = 1
    LIKELY = 2
    CERTAIN = 3


@dataclass
class Source:
    """One file being read. A top-level JSON array arrives as its elements."""

    path: str
    store: Store
    records: Iterator[Record] = field(default_factory=lambda: iter(()))
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For the user. If the file has no calls, these are the reason given."""
    companions: list[Path] = field(default_factory=list)
    """Further files that belong to this one, such as sub-agent logs. They are read too."""
    warnings: list[str] = field(default_factory=list)
    """What the user may want to put right, although the file could be read."""
    dependencies: list[Dependency] = field(default_factory=list)
    on_body: Callable[[int, Json], None] | None = None
    """It is shown each request body with its line, since a `Call` does not keep its body."""
    line: int = 0
    """The line of the record that is being read inside `skipping_faults`, or else 0."""

    def find_files(self, finder: FileFinder) -> list[Path]:
        """Look for other files that reading this one needs. A change in them then renews the cache."""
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
        """Report a record that cannot be used, and go on with the next."""
        outer, self.line = self.line, line
        try:
            yield
        except RecordError as error:
            self.skip(line, str(error))
        except RecursionError:
            self.skip(line, TOO_DEEP)
        finally:
            self.line = outer


def session_and_reply_ids(call: Call) -> Iterable[str]:
    return call.labels.session, call.reply.id


@dataclass(frozen=True)
class Format:
    name: str
    """The value of `--input-format`."""
    title: str
    score: Callable[[Sequence[Json]], Score]
    """Judges the first records of a file."""
    read: Callable[[Source], Iterable[Call]]
    join: Callable[[list[Call]], list[Call]] | None = None
    """Combines the calls of all files in this format, where one call can span files."""
    sliceable: bool = False
    """Each record is read without regard to the others, so a large file can be read in slices."""
    generic: bool = False
    """It goes by a plain shape, which the files of an unknown program may have too."""
    links: Callable[[Call], Iterable[str]] = session_and_reply_ids
    """With `join`: files whose calls share one of these names must be read together."""
    is_companion: Callable[[Path], bool] | None = None
    """Says from its name that a file is probably read with another one, so it need not be read by itself."""


def short_values(values: Json) -> tuple[tuple[str, str], ...]:
    """Return the strings, numbers and flags that could name a group of calls."""
    return tuple(
        (key, as_text(value))
        for key, value in values.items()
        if isinstance(value, int | float) or (isinstance(value, str) and len(value) <= _LONGEST_LABEL)
        if not holds_secrets(key)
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
    """`error` and `usage` are for logs that keep them beside the response; the response's own win."""
    reply = read_reply(response, source.store, status)
    if error and (reply.error is None or not response):
        reply = replace(reply, error=read_error(error, status))
    if usage and reply.usage.input is None:
        reply = replace(reply, usage=read_usage(usage))
    if source.on_body:
        source.on_body(line, request)
    url = clean_url(url)
    return Call(
        source.path, line, read_request(request, source.store, url), reply, labels, timestamp, latency_ms, url
    )
