"""Reads a CSV export as one record for each row. The cells may contain JSON."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ctxdbg.errors import RecordError
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.record import BadRecord, Record
from ctxdbg.ingest.records.streams import LONGEST_RECORD
from ctxdbg.support.text.regex import lazy_regex

_NAME = r'(?: *+"?+(?:@|[^\W\d])[\w .()/-]{0,60}+"?+)?+'
_HEADER = lazy_regex(rf"{_NAME}([,;\t]){_NAME}(?:\1{_NAME})*+\s*")
_JSON_CELL = lazy_regex(rb"""(?:^|[,;\t]) ?"[\[{]++\s*+(?:""\w|'|$)""")


class CsvHeader(NamedTuple):
    lines_above: int
    delimiter: str


def find_header(head: list[bytes]) -> CsvHeader | None:
    """Find the header. It is the row with the most names above the first row that has JSON in a cell."""
    cells = (at for at, line in enumerate(head) if at and _JSON_CELL.search(line))
    first_row = next(cells, 0)
    if head and head[first_row].lstrip().startswith((b"{", b"[")):  # This is JSON after a title line.
        return None
    texts = (line[:10_000].decode("utf-8-sig", "replace") for line in head[:first_row])
    rows = {at: match for at, text in enumerate(texts) if (match := _HEADER.fullmatch(text))}
    at = max(rows, key=lambda at: len(list(filter(str.strip, rows[at][0].split(rows[at][1])))), default=None)
    return None if at is None else CsvHeader(at, rows[at][1])


def split_table(lines: Iterator[bytes], header: CsvHeader, charset: Charset) -> Iterator[Record | BadRecord]:
    import csv

    csv.field_size_limit(LONGEST_RECORD)
    texts = map(charset.decode, islice(lines, header.lines_above, None))
    rows = csv.reader(texts, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    names: list[str] = []
    while True:
        line = header.lines_above + rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except (csv.Error, RecordError) as error:
            yield BadRecord(line, f"invalid CSV: {error}")
            continue
        if not names:
            names = list(map(_column_key, row))
        elif any(row[len(names) :]):
            yield BadRecord(line, f"the row has {len(row)} cells, but the header has {len(names)}")
        elif cells := {name: cell for name, cell in zip(names, row, strict=False) if cell.strip()}:
            yield Record(cells, line)


def _column_key(name: str) -> str:
    """Turn `Session ID` or `SESSION_ID` into `session_id`. Leave a name in camel case unchanged."""
    name = name.strip('\ufeff" ')
    return name if name[:1].islower() and " " not in name else name.lower().replace(" ", "_")
