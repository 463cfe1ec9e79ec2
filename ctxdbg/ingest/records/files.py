"""Detects the layout of a file (JSON, CSV, YAML, SQLite or zip), and splits the file into records."""

from collections.abc import Iterator

from ctxdbg.ingest.records.cassettes import peek_cassette, split_cassette
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.containers import table_of_contents
from ctxdbg.ingest.records.jsonl import split_records
from ctxdbg.ingest.records.record import BadRecord, Record
from ctxdbg.ingest.records.streams import BinaryError, peek
from ctxdbg.ingest.records.tables import find_header, split_table

_HEADER_LINES = 50


def split_file(path: str, lines: Iterator[bytes], charset: Charset) -> Iterator[Record | BadRecord]:
    try:
        is_cassette, lines = peek_cassette(lines)
    except BinaryError as binary:
        return iter([table_of_contents(binary, path)])
    if is_cassette:
        return split_cassette(path, lines, charset)
    head, lines = peek(lines, lambda head: len(head) > _HEADER_LINES or head[-1].startswith((b"{", b"[")))
    if header := find_header(head):
        return split_table(lines, header, charset)
    return split_records(lines, charset)
