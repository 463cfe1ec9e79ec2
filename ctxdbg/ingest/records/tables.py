"""Reads a CSV export, whose cells hold JSON, as one record for each row."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ctxdbg.errors import RecordError
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.record import Damage, Record
from ctxdbg.ingest.records.streams import LONGEST_RECORD

_NAME = r'(?: *+"?+(?:@|[^\W\d])[\w .()/-]{0,60}+"?+)?+'
_HEADER = rf"{_NAME}([,;\t]){_NAME}(?:\1{_NAME})*+\s*"
_JSON_CELL = rb"""(?:^|[,;\t]) ?"[\[{]++\s*+(?:""\w|'|$)"""


class ColumnNames(NamedTuple):
    lines_above: int
    delimiter: str


def header_in(head: list[bytes]) -> ColumnNames | None:
    """Find the widest row of names above the first row that has JSON in a cell."""
    cells = (at for at, line in enumerate(head) if at and re.search(_JSON_CELL, line))
    first_row = next(cells, 0)
    if head and head[first_row].lstrip().startswith((b"{", b"[")):  # JSON itself, after a line of prose
        return None
    texts = (line[:10_000].decode("utf-8-sig", "replace") for line in head[:first_row])
    rows = {at: found for at, text in enumerate(texts) if (found := re.fullmatch(_HEADER, text))}
    at = max(rows, key=lambda at: len(list(filter(str.strip, rows[at][0].split(rows[at][1])))), default=None)
    return None if at is None else ColumnNames(at, rows[at][1])


def split_table(lines: Iterator[bytes], header: ColumnNames, charset: Charset) -> Iterator[Record | Damage]:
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
            yield Damage(line, f"invalid CSV: {error}")
            continue
        if not names:
            names = list(map(_key, row))
        elif any(row[len(names) :]):
            yield Damage(line, f"the row has {len(row)} cells, and the header {len(names)}")
        elif cells := {name: cell for name, cell in zip(names, row, strict=False) if cell.strip()}:
            yield Record(cells, line)


def _key(name: str) -> str:
    """`Session ID` and `SESSION_ID` are `session_id`. A name in camel case stays as it is."""
    name = name.strip('\ufeff" ')
    return name if name[:1].islower() and " " not in name else name.lower().replace(" ", "_")
