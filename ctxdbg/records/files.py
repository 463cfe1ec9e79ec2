"""Finds a file's records, whichever way it lays them out."""

from collections.abc import Iterator

from ctxdbg.records.cassettes import peek_cassette, split_cassette
from ctxdbg.records.charset import Charset
from ctxdbg.records.containers import contents
from ctxdbg.records.jsonl import split_records
from ctxdbg.records.record import Damage, Record
from ctxdbg.records.streams import BinaryError, peek
from ctxdbg.records.tables import delimiter_of, split_table

_ROWS_LOOKED_AT = 50


def records_in(path: str, lines: Iterator[bytes], charset: Charset) -> Iterator[Record | Damage]:
    try:
        is_cassette, lines = peek_cassette(lines)
    except BinaryError as binary:
        return iter([contents(binary, path)])
    if is_cassette:
        return split_cassette(path, lines, charset)
    head, lines = peek(lines, lambda head: len(head) > _ROWS_LOOKED_AT or head[0].startswith((b"{", b"[")))
    if len(head) > 1 and (delimiter := delimiter_of(head[0], head[1:])):
        return split_table(lines, delimiter, charset)
    return split_records(lines, charset)
