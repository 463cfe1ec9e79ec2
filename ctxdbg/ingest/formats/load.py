"""Reads all files of a trace."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, field

from ctxdbg.config.fields import BY_CONTENT, ReadOptions
from ctxdbg.errors import NoCallsError
from ctxdbg.ingest.formats.dependencies import Dependency
from ctxdbg.ingest.formats.file import FileCalls
from ctxdbg.ingest.formats.ordering import with_orders, with_orders_by_session
from ctxdbg.ingest.formats.parallel import read_files
from ctxdbg.ingest.formats.paths import Candidate, expand, real_name
from ctxdbg.ingest.formats.recognition import EMPTY
from ctxdbg.ingest.formats.registry import format_named
from ctxdbg.ingest.records import Progress
from ctxdbg.model import Call, Skipped, Store, TraceFile
from ctxdbg.support.text.similarity import digest

ADVICE = (
    "To record a program in any language: ctxdbg record --proxy -o trace.jsonl -- COMMAND",
    'To read a custom log, map its fields in ctxdbg.toml: under [fields], set request = "path.to.body"',
)

_JSON_LINES = {".jsonl", ".ndjson"}
_JSON = {".json", ".gz", ".eval", *_JSON_LINES}
_COMPANION_RANK_STEP = 1 << 24
"""This makes a companion file sort after all the files that the user listed."""

_ReadFile = tuple[Candidate, FileCalls]


class LoadedCalls(Struct):
    calls: list[Call] = field(default_factory=list)
    files: list[TraceFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)
    without_calls: list[FileCalls] = field(default_factory=list)

    def links(self) -> set[int] | None:
        """Return hashes of the ids that link these files to others, or None if a format has no `join`."""
        formats = {file.path: format_named(file.format) for file in self.files}
        if not self.calls or not all(format_.join for format_ in formats.values()):
            return None
        names = {name for call in self.calls for name in formats[call.path].links(call)}
        return {digest(name) for name in (*names, *map(real_name, formats)) if name}


def read_calls(
    paths: Sequence[str],
    store: Store,
    options: ReadOptions = BY_CONTENT,
    progress: Progress | None = None,
    workers: int = 1,
) -> LoadedCalls:
    """Read files and folders. Raises `NoCallsError` if there is no call in them."""
    loaded = read_with_companions(trace_files(paths), store, options, progress, workers)
    if not loaded.calls:
        raise no_calls(loaded.without_calls)
    return loaded


def read_with_companions(
    files: Sequence[Candidate],
    store: Store,
    options: ReadOptions = BY_CONTENT,
    progress: Progress | None = None,
    workers: int = 1,
    already_read: dict[str, FileCalls] | None = None,
) -> LoadedCalls:
    """Read the files, and the companion files that their readers name.

    Files in `already_read` are not read again. Files that are read now are added to it.
    """
    by_path = {} if already_read is None else already_read
    waiting, seen = list(files), {real_name(file.path) for file in files}
    results: list[_ReadFile] = []
    while waiting:
        unread = [file for file in waiting if file.path not in by_path]
        new_files = read_files(unread, store, options, progress, workers)
        by_path.update(zip((file.path for file in unread), new_files, strict=True))
        read = [(candidate, by_path[candidate.path]) for candidate in waiting]
        results += read
        waiting = list(_new_companions(read, seen))
    return combine(results)


def _new_companions(results: Iterable[_ReadFile], seen: set[str]) -> Iterator[Candidate]:
    for owner, file in results:
        for number, path in enumerate(map(str, file.companions), 1):
            if (name := real_name(path)) not in seen:
                seen.add(name)
                yield Candidate(path, named=False, rank=owner.rank + number * _COMPANION_RANK_STEP)


def combine(results: Iterable[_ReadFile]) -> LoadedCalls:
    loaded = LoadedCalls()
    to_join: defaultdict[Callable[[list[Call]], list[Call]], list[Call]] = defaultdict(list)
    for candidate, file in results:
        if file.format:
            loaded.files.append(file.summary())
            if join := format_named(file.format).join:
                to_join[join] += file.calls
            else:
                loaded.calls += with_orders(file.calls, candidate.rank)
        if not file.calls:
            loaded.without_calls.append(file)
        loaded.skipped += _unread(file, candidate.named)
        loaded.dependencies += file.dependencies
    for join, calls in to_join.items():
        loaded.calls += with_orders_by_session(join(calls))
    return loaded


def _unread(file: FileCalls, named: bool) -> list[Skipped]:
    """Return the parts of a file that could not be read. An unrelated file in a folder does not count."""
    faults = file.skipped if file.format else []
    if (named and not file.calls) or file.unread_log or (not file.format and _is_broken_trace(file)):
        line = file.skipped[0].line if file.skipped else 1
        return [*faults, Skipped(file.path, line, f"no model calls: {_reason(file)}")]
    return faults


def _is_broken_trace(file: FileCalls) -> bool:
    """True for a JSON file that cannot be parsed. It may have been a trace, unlike notes or settings."""
    suffixes = set(Path(file.path).suffixes)
    return bool(suffixes & _JSON_LINES if file.looks_like == EMPTY else file.skipped and suffixes & _JSON)


def _reason(file: FileCalls) -> str:
    if not file.skipped or file.unread_log:
        return file.looks_like
    return f"{file.looks_like}; line {file.skipped[0].line}: {file.skipped[0].reason}"


def no_calls(files: list[FileCalls]) -> NoCallsError:
    notes = " ".join(dict.fromkeys(note for file in files for note in file.notes))
    hints = [notes] if notes else ADVICE
    files = sorted(files, key=lambda file: not file.unread_log)
    if not files:
        return NoCallsError("no model calls were found", *hints)
    others = f" or in {len(files) - 1} more files" if len(files) > 1 else ""
    return NoCallsError(f"no model calls in {files[0].path}{others}: {_reason(files[0])}", *hints)


def trace_files(paths: Sequence[str]) -> list[Candidate]:
    """List the files to read for these files and folders. Raises `NoCallsError` if there are none."""
    if files := expand(paths):
        return files
    raise NoCallsError(f"no trace files in {', '.join(paths)}", *ADVICE)
