"""Detects a file's format. If the file wraps another log, it also finds the field with that log."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from ctxdbg.config.fields import FieldPaths, ReadOptions
from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.formats.audit import contains_calls, count_messages, text_of_records
from ctxdbg.ingest.formats.base import REQUEST_LOG, RESPONSE_KEYS, Format, Source
from ctxdbg.ingest.formats.mapping import at_path, map_records
from ctxdbg.ingest.formats.registry import detect, format_named
from ctxdbg.ingest.formats.wrapped import find_log, unwrapped
from ctxdbg.ingest.records import BadRecord, Record
from ctxdbg.ingest.records.containers import MEMBERS, TABLES
from ctxdbg.model import Skipped
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import dumps

EMPTY = "it is empty"
MOST_DAMAGED_LINES = 100_000
SAMPLE_SIZES = (20, 2_000)  # The larger sample finds calls among an application's other log lines.


class KnownFormat(NamedTuple):
    format: Format
    sample: list[Record]
    rest: Iterator[Record]


class UnknownFormat(NamedTuple):
    looks_like: str
    contains_calls: bool


def recognise(
    items: Iterator[Record | BadRecord], source: Source, options: ReadOptions
) -> KnownFormat | UnknownFormat:
    head: list[Record | BadRecord] = []
    for size in SAMPLE_SIZES:
        _extend_sample(head, items, size)
        if not (sample := scorable_records(head)) and not (
            options.input_format and len(head) > len(_damage(head))
        ):
            continue
        if format_ := _format_of(sample, options, source):
            return _start_reading(format_, chain(head, items), source, options.fields)
        if path := _path_of_inner_log(sample):
            inner = scorable_records(islice(unwrapped(sample, path), SAMPLE_SIZES[-1]))
            if format_ := _format_of(inner, options, source):
                _note_inner_log(path, format_, inner, source)
                return _start_reading(format_, unwrapped(chain(head, items), path), source, options.fields)
    return _describe_unknown(head, source)


def scorable_records(items: Iterable[Record | BadRecord]) -> list[Record]:
    """Return the records that are not nested too deeply to be scored. The reader reports the others."""
    records = []
    for record in items:
        with suppress(RecordError):
            if isinstance(record, Record) and dumps(record.value):
                records.append(record)
    return records


def refuse_if_too_damaged(skipped: list[Skipped]) -> None:
    if len(skipped) > MOST_DAMAGED_LINES:
        earliest = skipped[0]
        raise InputError(
            f"{earliest.path} has more than {MOST_DAMAGED_LINES:,} damaged lines, which is the limit",
            f"The first is line {earliest.line}: {earliest.reason}.",
        )


def _damage(items: Iterable[Record | BadRecord]) -> list[BadRecord]:
    return [item for item in items if isinstance(item, BadRecord)]


def _extend_sample(head: list[Record | BadRecord], items: Iterator[Record | BadRecord], wanted: int) -> None:
    """Move items into `head` until it has `wanted` records."""
    records = len(head) - len(_damage(head))
    while records < wanted and len(head) - records <= MOST_DAMAGED_LINES and (item := next(items, None)):
        head.append(item)
        records += isinstance(item, Record)


def _format_of(sample: list[Record], options: ReadOptions, source: Source) -> Format | None:
    if options.input_format:
        return format_named(options.input_format)
    if (path := options.fields.request) and any(at_path(record.value, path) for record in sample):
        return format_named(REQUEST_LOG)
    return detect([record.value for record in sample], partial(source.skip, 1))


def _path_of_inner_log(sample: list[Record]) -> tuple[str, ...]:
    text = text_of_records(sample)
    mentioned = count_messages(text)

    def is_log(inner: list[Record]) -> bool:
        """The log must be the main content of the file, and not just an example or the last request."""
        inner = scorable_records(inner)
        format_, inside = detect([record.value for record in inner]), text_of_records(inner)
        if format_ is None or 2 * count_messages(inside) < mentioned:
            return False
        return not format_.generic or (format_.name == REQUEST_LOG and contains_calls(inside))

    return find_log(sample, is_log) if mentioned or contains_calls(text) else ()


def _note_inner_log(path: tuple[str, ...], format_: Format, inner: list[Record], source: Source) -> None:
    place = excerpt(".".join(path))
    source.note(f"The calls were found under {place}.")
    if format_.name == REQUEST_LOG and all(record.value.keys().isdisjoint(RESPONSE_KEYS) for record in inner):
        source.warnings.append(f"the field {place} has no replies. Map them with [fields] in ctxdbg.toml.")


def _start_reading(
    format_: Format, items: Iterator[Record | BadRecord], source: Source, paths: FieldPaths
) -> KnownFormat:
    head: list[Record | BadRecord] = []
    _extend_sample(head, items, SAMPLE_SIZES[0])
    embedded = any(item.embedded for item in head if isinstance(item, Record))
    records = _good_records(chain(head, items), source, embedded=embedded)
    if format_.name == REQUEST_LOG and paths.given():
        records = map_records(records, source, paths)
    return KnownFormat(format_, list(islice(records, SAMPLE_SIZES[0])), records)


def _good_records(items: Iterable[Record | BadRecord], source: Source, *, embedded: bool) -> Iterator[Record]:
    """Yield the records and report damaged lines. An unrelated line in another program's log is ignored."""
    for item in items:
        if isinstance(item, Record):
            yield item
        elif not (embedded and item.text and not count_messages(item.text)):
            source.skip(item.line, item.reason)
            refuse_if_too_damaged(source.skipped)


def _describe_unknown(head: list[Record | BadRecord], source: Source) -> UnknownFormat:
    sample, damage = scorable_records(head), _damage(head)
    source.skipped += [Skipped(source.path, item.line, item.reason) for item in damage]
    text = "\n".join([text_of_records(sample), *(item.text for item in damage)])
    if contains_calls(text):
        return UnknownFormat("it seems to be a log of model calls, in an unknown format", True)
    refuse_if_too_damaged(source.skipped)
    if not sample:
        return UnknownFormat("it looks like plain text or broken JSON" if head else EMPTY, False)
    if TABLES in sample[0].value:
        return UnknownFormat("it is an SQLite database with unknown tables", False)
    if MEMBERS in sample[0].value:
        return UnknownFormat("it is a zip archive; unpack it first", False)
    keys = excerpt(", ".join(sample[0].value), 70) or "none"
    return UnknownFormat(f"its JSON format is unknown (line {sample[0].line} has the keys: {keys})", False)
