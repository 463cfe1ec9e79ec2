"""Reads the calls of one file."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct, field

from ctxdbg.config.fields import BY_CONTENT, ReadOptions
from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.formats.audit import Audit
from ctxdbg.ingest.formats.base import Format, Source
from ctxdbg.ingest.formats.dependencies import Dependency, existing_files
from ctxdbg.ingest.formats.recognition import (
    SAMPLE_SIZES,
    UnknownFormat,
    recognise,
    refuse_if_too_damaged,
    scorable_records,
)
from ctxdbg.ingest.formats.registry import detect
from ctxdbg.ingest.records import BadRecord, Charset, Progress, Record, open_lines, split_file
from ctxdbg.model import Call, Skipped, Store, TraceFile
from ctxdbg.support.text.json import TOO_DEEP, Json

HEAD_RECORDS = 50


class FileCalls(Struct):
    path: str
    format: str = ""
    """Empty if no reader recognised the file."""
    calls: list[Call] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    companions: list[Path] = field(default_factory=list)
    looks_like: str = ""
    """What the file seems to be. It is shown if the file has no calls."""
    unread_log: bool = False
    """True if the file clearly contains model calls, but no reader recognised it."""
    warnings: list[str] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)

    def summary(self) -> TraceFile:
        return TraceFile(self.path, self.format, len(self.calls), tuple(self.notes), tuple(self.warnings))


def stream_calls(
    file: FileCalls,
    store: Store,
    options: ReadOptions,
    progress: Progress | None = None,
    only: range | None = None,
    on_body: Callable[[int, Json], None] | None = None,
) -> Iterator[Call]:
    """Yield a file's calls without keeping them. Its format, notes and skipped lines go into `file`."""
    source = Source(file.path, store, skipped=file.skipped, notes=file.notes, companions=file.companions)
    source.warnings, source.dependencies, source.on_body = file.warnings, file.dependencies, on_body
    # SQLite keeps its newest rows in a second file.
    source.find_files(partial(existing_files, Path(file.path), Path(f"{file.path}-wal")))
    charset = Charset(options.text_encoding)
    records = split_file(file.path, open_lines(file.path, progress, only, charset), charset)
    recognised = recognise(records, source, options)
    if isinstance(recognised, UnknownFormat):
        file.looks_like, file.unread_log = recognised
        return
    file.format, file.looks_like = recognised.format.name, f"it was read as {recognised.format.title}"
    source.records = chain(recognised.sample, recognised.rest)
    audit = Audit(source, recognised.format, recognised.sample[: SAMPLE_SIZES[0]])
    try:
        for call in recognised.format.read(source):
            audit.add(call)
            yield call
    # This happened between records, so no single line can be skipped.
    except (RecordError, RecursionError) as error:
        raise InputError(f"{file.path}: {error if isinstance(error, RecordError) else TOO_DEEP}") from None
    audit.finish()
    file.skipped.sort(key=lambda skipped: skipped.line)
    file.warnings += filter(None, [charset.warning])


def join_slices(pieces: list[FileCalls]) -> FileCalls:
    """Join the results from the slices of one file."""
    whole, *rest = pieces
    for piece in rest:
        whole.calls += piece.calls
        whole.skipped += piece.skipped
        whole.warnings += [warning for warning in piece.warnings if warning not in whole.warnings]
    refuse_if_too_damaged(whole.skipped)
    return whole


def _head(path: str) -> Iterator[Record | BadRecord]:
    charset = Charset()
    with suppress(InputError):
        yield from islice(split_file(path, open_lines(path, charset=charset), charset), HEAD_RECORDS)


def first_records(path: str | Path) -> Iterator[Json]:
    """Yield the records at the start of a file, and nothing if it cannot be read."""
    return (record.value for item in _head(str(path)) for record in scorable_records([item]))


def detect_format(path: str) -> Format | None:
    """Detect the format from the first records, as `stream_calls` does on its first try."""
    sample = list(islice(first_records(path), SAMPLE_SIZES[0]))
    return detect(sample) if sample else None


def is_trace(path: str | Path) -> bool:
    """True if some reader recognises the file from its first records."""
    return not isinstance(recognise(_head(str(path)), Source(str(path), Store()), BY_CONTENT), UnknownFormat)
