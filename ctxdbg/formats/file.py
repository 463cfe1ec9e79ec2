"""Reads the calls of one file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ctxdbg.config.fields import ReadOptions
from ctxdbg.errors import InputError, RecordError
from ctxdbg.formats.base import Format, Source
from ctxdbg.formats.registry import detect, format_named
from ctxdbg.model import Call, Skipped, Store
from ctxdbg.records import Damage, Progress, Record, open_lines, peek_cassette, split_cassette, split_records
from ctxdbg.text.display import excerpt
from ctxdbg.text.json import TOO_DEEP, Json, dumps

EMPTY = "it is empty"
HEAD_RECORDS = 50
MOST_DAMAGED_LINES = 100_000
_SAMPLE_SIZES = (20, 2_000)  # a second, longer look finds calls among an application's other log lines


@dataclass
class FileCalls:
    path: str
    format: str = ""
    """Empty where no format knows the file."""
    calls: list[Call] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    companions: list[Path] = field(default_factory=list)
    looks_like: str = ""
    """What the file seems to be, for when it has no calls."""


def read_file(
    path: str, store: Store, options: ReadOptions, progress: Progress | None = None, only: range | None = None
) -> FileCalls:
    file = FileCalls(path)
    file.calls = list(stream_calls(file, store, options, progress, only))
    return file


def stream_calls(
    file: FileCalls,
    store: Store,
    options: ReadOptions,
    progress: Progress | None = None,
    only: range | None = None,
) -> Iterator[Call]:
    """Yield a file's calls without keeping them. All else that is learnt of it goes into `file`."""
    source = Source(file.path, store, skipped=file.skipped, notes=file.notes, companions=file.companions)
    forced = format_named(options.input_format) if options.input_format else None
    records = _intact(_split(file.path, progress, only), source)
    sample: list[Record] = []
    format_ = None
    for size in _SAMPLE_SIZES:
        sample += islice(records, size - len(sample))
        if sample and (format_ := forced or detect(list(_values(sample)), partial(source.skip, 1))):
            break
    if format_ is None:
        file.looks_like = _describe(sample, source.skipped)
        return
    file.format, file.looks_like = format_.name, f"it was read as {format_.title}"
    source.records = chain(sample, records)
    try:
        yield from format_.read(source)
    except (RecordError, RecursionError) as error:  # met between records, so there is no one line to skip
        raise InputError(f"{file.path}: {error if isinstance(error, RecordError) else TOO_DEEP}") from None
    file.skipped.sort(key=lambda skipped: skipped.line)


def joined(pieces: list[FileCalls]) -> FileCalls:
    """Put the slices of one file together again."""
    whole, *rest = pieces
    for piece in rest:
        whole.calls += piece.calls
        whole.skipped += piece.skipped
    _refuse_if_too_damaged(whole.skipped)
    return whole


def _split(path: str, progress: Progress | None, only: range | None = None) -> Iterator[Record | Damage]:
    is_cassette, lines = peek_cassette(open_lines(path, progress, only))
    return split_cassette(path, lines) if is_cassette else split_records(lines)


def _values(records: Iterable[Record | Damage]) -> Iterator[Json]:
    """Keep a record that is nested too deeply from the formats' scorers. Their readers report it."""
    for record in records:
        with suppress(RecordError):
            if isinstance(record, Record) and dumps(record.value):
                yield record.value


def _intact(found: Iterator[Record | Damage], source: Source) -> Iterator[Record]:
    for item in found:
        if isinstance(item, Record):
            yield item
            continue
        source.skip(item.line, item.reason)
        _refuse_if_too_damaged(source.skipped)


def _refuse_if_too_damaged(skipped: list[Skipped]) -> None:
    if len(skipped) > MOST_DAMAGED_LINES:
        earliest = skipped[0]
        raise InputError(
            f"{earliest.path} has more than {MOST_DAMAGED_LINES:,} damaged lines, which is the limit",
            f"The first is line {earliest.line}: {earliest.reason}.",
        )


def _describe(sample: list[Record], skipped: list[Skipped]) -> str:
    if sample:
        keys = excerpt(", ".join(sample[0].value), 70)
        return f"it looks like JSON of another kind (line {sample[0].line} has the keys: {keys or 'none'})"
    return "it looks like plain text or broken JSON" if skipped else EMPTY


def first_records(path: str | Path) -> Iterator[Json]:
    """Yield the records at the start of a file, and nothing if it cannot be read."""
    with suppress(InputError):
        yield from _values(islice(_split(str(path), None), HEAD_RECORDS))


def early_format(path: str) -> Format | None:
    """Return the format that `read_file` would settle on at its first look."""
    sample = list(islice(first_records(path), _SAMPLE_SIZES[0]))
    return detect(sample) if sample else None


def is_trace(path: str | Path) -> bool:
    """Say from a file's first records whether some format knows it."""
    return bool(sample := list(first_records(path))) and detect(sample) is not None
