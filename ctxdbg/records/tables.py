"""Reads a CSV export, whose cells hold JSON, as one record for each row."""

import re
from collections.abc import Iterator

from ctxdbg.errors import RecordError
from ctxdbg.records.charset import Charset
from ctxdbg.records.record import Damage, Record
from ctxdbg.records.streams import LONGEST_RECORD

_NAME = r'"?[^\W\d][\w .()/-]{0,60}"?|"?@[\w.]{1,60}"?'
_HEADER = rf"(?:{_NAME})?([,;\t])(?:{_NAME})(?:\1(?:{_NAME}))*+\s*"
_JSON_CELL = rb"""(?:^|[,;\t])"[\[{]++\s*+(?:""\w|'|$)|\t\[?\{"""


def delimiter_of(header: bytes, rows: list[bytes]) -> str:
    """Return what parts the cells, if this is a row of names, and JSON stands in a cell below it."""
    found = re.fullmatch(_HEADER, header[:10_000].decode("utf-8-sig", "replace"))
    return found[1] if found and any(re.search(_JSON_CELL, row) for row in rows) else ""


def split_table(lines: Iterator[bytes], delimiter: str, charset: Charset) -> Iterator[Record | Damage]:
    import csv

    csv.field_size_limit(LONGEST_RECORD)
    rows = csv.reader(map(charset.decode, lines), delimiter=delimiter, strict=True)
    names: list[str] = []
    line = 1
    while True:
        try:
            row = next(rows)
        except StopIteration:
            return
        except (csv.Error, RecordError) as error:
            yield Damage(line, f"invalid CSV: {error}")
        else:
            if not names:
                names = [name.strip('\ufeff" ') for name in row]
            elif len(row) == len(names):
                yield Record({name: cell for name, cell in zip(names, row, strict=True) if cell}, line)
            elif row:
                yield Damage(line, f"the row has {len(row)} cells, and the header {len(names)}")
        line = rows.line_num + 1
