"""Finds secrets in tables, CSV and SQL, where the label is the name of their column or row."""

import re
from collections.abc import Iterator

from ctxdbg.capture.recorder.secret_names import is_secret_name
from ctxdbg.rewrite.redaction.labelled import LABEL_HINT
from ctxdbg.rewrite.redaction.shapes import Span
from ctxdbg.rewrite.redaction.values import is_literal
from ctxdbg.support.text.regex import lazy_regex

_LINE = lazy_regex(r"[^\n]++")
_JSON_EDGE = lazy_regex(r'(?:", ?)?"[\w-]{1,40}": ?"?|"[}\]]')
"""A table may be a string in JSON, and then starts and ends in mid-line."""
_RULING = lazy_regex(r"[\s|:+=─┼├┤-]*+")
_SEPARATOR = lazy_regex(r"[|│\t,;]")
_DRAWN = lazy_regex(r"[|│\t]")
_CELLS = {
    separator: lazy_regex(rf"""(?:^|{separator})\s*?("[^"\n]*+"|'[^'\n]*+'|(?:(?!{separator}).)*+)""")
    for separator in (r"[|│]", r"\t", ",", ";")
}
_HEADING = lazy_regex(r"[\w .()-]{0,40}")
_INSERT = lazy_regex(r"(?i)\(([\w\s,`\"]{1,2000}+)\)\s{0,20}values\s{0,20}")
_ROW = lazy_regex(r"[\s,]{0,20}\(((?:'[^']{0,2000}+'|[^'()]|\([^()]{0,200}\)){1,4000}+)\)")
_SQL_VALUE = lazy_regex(r"(?:'[^']*+'|\([^()]*+\)|[^,])++")
_PADDING = " \t\r\n`*\"'"
_LONGEST_LINE = 4_000
_SHORTEST = 4


def secret_cells(text: str) -> Iterator[Span]:
    spans = (*_in_tables(text), *(_in_inserts(text) if "values" in text.lower() else ()))
    return ((start, end) for start, end in spans if end - start >= _SHORTEST and is_literal(text[start:end]))


def _in_tables(text: str) -> Iterator[Span]:
    cells_of, width, columns = None, 0, set[int]()
    for line in _LINE.finditer(_JSON_EDGE.sub(lambda edge: "\n" * len(edge[0]), text)):
        if not columns and not (_SEPARATOR.search(line[0]) and LABEL_HINT.search(line[0].lower())):
            continue
        if len(line[0]) > _LONGEST_LINE or _RULING.fullmatch(line[0]):
            continue
        if cells_of and len(cells := _split(cells_of, line)) == width and columns:
            yield from (cells[column] for column in columns)
        else:
            cells_of = max(_CELLS.values(), key=lambda pattern: len(pattern.findall(line[0])))
            cells = _split(cells_of, line)
            names = [text[start:end] for start, end in cells]
            width = len(cells)
            # A line of code that ends in a comma, or is indented, is no header of a CSV file.
            is_code = not _DRAWN.search(line[0]) and (line[0].startswith(" ") or not names[-1])
            is_header = width > 1 and not is_code and all(map(_HEADING.fullmatch, names))
            columns = {at for at, name in enumerate(names) if is_header and _is_label(name)}
        yield from _beside_a_label(text, cells) if _DRAWN.search(line[0]) else ()


def _beside_a_label(text: str, cells: list[Span]) -> Iterator[Span]:
    """In a table of settings, each row starts with its name."""
    filled = [(start, end) for start, end in cells if end > start]
    if len(filled) > 1 and _is_label(name := text[slice(*filled[0])]):
        may_have_spaces = len(filled) == 2 and name.lower() in ("password", "passphrase", "密码")
        if may_have_spaces or " " not in text[slice(*filled[1])]:
            yield filled[1]


def _in_inserts(text: str) -> Iterator[Span]:
    for insert in _INSERT.finditer(text):
        columns = {at for at, name in enumerate(insert[1].split(",")) if _is_label(name.strip(_PADDING))}
        position = insert.end()
        while columns and (row := _ROW.match(text, position)):
            values = list(_SQL_VALUE.finditer(text, *row.span(1)))
            yield from (_trimmed(value[0], value.start()) for at, value in enumerate(values) if at in columns)
            position = row.end()


def _split(cells_of: re.Pattern[str], line: re.Match[str]) -> list[Span]:
    return [_trimmed(cell[1], line.start() + cell.start(1)) for cell in cells_of.finditer(line[0])]


def _trimmed(cell: str, start: int) -> Span:
    start += len(cell) - len(cell.lstrip(_PADDING))
    return start, start + len(cell.strip(_PADDING))


def _is_label(name: str) -> bool:
    short = len(name) <= 40 and name.count(" ") <= 2 and ":" not in name
    return short and (is_secret_name(name) or name.lower() in ("pwd", "password_hash"))
