"""Fetches a call's record from its file again. Records are not kept, as they are most of a trace's bytes."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.records import STDIN, Record, open_lines, peek_cassette, split_cassette, split_records
from ctxdbg.ingest.records.offsets import LineIndex
from ctxdbg.model import Call
from ctxdbg.rewrite.redaction.masking import without_credentials
from ctxdbg.support.text.json import TOO_DEEP, Json


class RawRecord(NamedTuple):
    value: Json | list[Json]
    """Without credentials. A list where several records start on the call's line."""
    notes: list[str]


class RawRecords:
    def __init__(self) -> None:
        self._indexes: dict[str, LineIndex] = {}

    def of(self, call: Call) -> RawRecord:
        """Raise `InputError` if the record cannot be read again."""
        if call.path == STDIN or (Path(call.path).exists() and not Path(call.path).is_file()):
            raise InputError(
                f"The trace came from {'standard input' if call.path == STDIN else 'a pipe'}, "
                "which cannot be read again.",
                "Save it to a file to see its raw records.",
            )
        values: list[Json] = []
        try:
            with suppress(RecordError):
                values = [without_credentials(record.value) for record in self._records(call.path, call.line)]
        except RecursionError:
            raise InputError(f"{call.path}:{call.line}: {TOO_DEEP}") from None
        if not values:
            raise InputError(f"{call.path}:{call.line}: no record starts here", "Has the file changed?")
        notes = (
            ["The request was rebuilt from this record and those before it."] if call.request.rebuilt else []
        )
        if len(values) > 1:
            return RawRecord(values, [*notes, f"{len(values):,} records start on this line."])
        return RawRecord(values[0], notes)

    def _records(self, path: str, line: int) -> list[Record]:
        is_cassette, lines = peek_cassette(open_lines(path))
        if is_cassette:
            earlier = takewhile(lambda item: item.line <= line, split_cassette(path, lines))
            return [item for item in earlier if isinstance(item, Record) and item.line == line]
        index = self._indexes.setdefault(path, LineIndex(path))
        return _on_first_line(index.lines_from(line)) or _on_first_line(_from_brace(index.lines_from(line)))


def _on_first_line(lines: Iterator[bytes]) -> list[Record]:
    items = takewhile(lambda item: item.line == 1, split_records(lines))
    return [item for item in items if isinstance(item, Record)]


def _from_brace(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Inside a document, a record may start in mid-line: `"entries": [{`."""
    _, brace, rest = next(lines, b"").partition(b"{")
    return chain([brace + rest], lines) if brace else iter(())
