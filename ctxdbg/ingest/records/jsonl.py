"""Finds the JSON objects in a stream of lines.

One object a line is the fast path. Arrays, pretty-printed objects, a logger's prefixes, Python reprs and
damage go through a scanner, which gives back the lines that it read too far.
"""

import codecs
import json
from collections import deque
from collections.abc import Iterator

import orjson

from ctxdbg.errors import RecordError
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.prefix_cache import LineParser
from ctxdbg.ingest.records.record import Damage, Record
from ctxdbg.ingest.records.reprs import printed_objects
from ctxdbg.ingest.records.streams import LONGEST_RECORD
from ctxdbg.support.text.json import load_at
from ctxdbg.support.text.regex import lazy_regex

# Between records: blanks, and the brackets and commas of an array that holds them.
_GAP = lazy_regex(r"(?:[ \t\r,\]\ufeff\x1e\0]|\[(?=\s*(?:[{\[\]]|\Z)))*+")
_OBJECT_START = lazy_regex(r'\{\s*+(?:["}]|$)')
_PIECE_OF_JSON = lazy_regex(r'"[:,}\]]')
_PREFIXED_LINE = lazy_regex(rb'[^"]{0,500}?(?=\{")')
_KEPT_TEXT = 4_000


def split_records(lines: Iterator[bytes], charset: Charset | None = None) -> Iterator[Record | Damage]:
    source = _Lines(lines)
    parser, charset = LineParser(), charset or Charset()
    while (line := source.take()) is not None:
        if line.isspace():
            continue
        prefix = None if line.startswith(b"{") else _PREFIXED_LINE.match(line)
        try:
            value = parser.parse(line[prefix.end() :] if prefix else line)
        except orjson.JSONDecodeError:
            value = None
        if isinstance(value, dict):
            yield Record(value, source.number)
        else:
            yield from _Scanner(source, line, charset).scan()
    if source.broken:
        yield Damage(source.number + 1, source.broken)


class _Lines:
    """Numbered lines that can be given back."""

    def __init__(self, lines: Iterator[bytes]) -> None:
        self._lines = lines
        self._returned: deque[bytes] = deque()
        self.number = 0
        self.broken = ""

    def take(self) -> bytes | None:
        try:
            line = self._returned.popleft() if self._returned else next(self._lines)
        except StopIteration:
            return None
        except RecordError as error:
            self.broken = str(error)
            return None
        self.number += 1
        return line.removeprefix(codecs.BOM_UTF8)

    def give_back(self, lines: list[bytes]) -> None:
        self._returned.extendleft(reversed(lines))
        self.number -= len(lines)


class _Scanner:
    """Reads the records that start on one line, however many lines they take."""

    def __init__(self, source: _Lines, line: bytes, charset: Charset) -> None:
        self._decode = charset.decode
        self._source = source
        self._line = line

    def scan(self) -> Iterator[Record | Damage]:
        try:
            text = self._decode(self._line)
        except RecordError as error:
            yield Damage(self._source.number, str(error))
            return
        at = _after_prefix(text, _skip_gap(text, 0))
        start, printed = printed_objects(text)
        if printed:
            yield from (Record(value, self._source.number, embedded=start > 0) for value in printed)
            return
        while text[at : at + 1] not in ("", "\n"):
            number = self._source.number
            if text[at] != "{":
                yield Damage(number, "not a JSON object", text[:_KEPT_TEXT])
                return
            try:
                record, text, at = self._read_object(text, at)
            except ValueError as error:
                yield Damage(number, _describe(error, number))
                self._skip_rest_of_object(text)
                return
            yield record
            at = _skip_gap(text, at)

    def _read_object(self, text: str, start: int) -> tuple[Record, str, int]:
        """Return the object at `start`, the line on which it ends, and where on that line."""
        number = self._source.number
        further: list[bytes] = []
        pieces = [text]
        try:
            while True:
                try:
                    value, end = load_at(text, start)
                    break
                except json.JSONDecodeError as error:
                    if text[error.pos :].strip() or not self._read_on(further, pieces, len(text)):
                        raise
                text = "".join(pieces)
        except ValueError:
            self._source.give_back(further)
            raise
        used = text.count("\n", start, end) if further else 0
        if not used:
            return Record(value, number), text, end
        self._source.give_back(further[used:])
        return Record(value, number, text[start:end]), pieces[used], end - text.rfind("\n", 0, end) - 1

    def _read_on(self, further: list[bytes], pieces: list[str], size: int) -> bool:
        """Take enough lines to quadruple the text, which keeps all the retries linear."""
        if size > LONGEST_RECORD:
            raise RecordError(f"a record is larger than the limit of {LONGEST_RECORD >> 20} MB")
        before, wanted = len(further), min(3 * size, LONGEST_RECORD + 1 - size)
        while wanted > 0 and (line := self._source.take()) is not None:
            further.append(line)
            pieces.append(self._decode(line))
            wanted -= len(line)
        return len(further) > before

    def _skip_rest_of_object(self, first_line: str) -> None:
        """Pass over the indented lines of a damaged, pretty-printed object: it is one fault."""
        indent = len(first_line) - len(first_line.lstrip())
        pretty = first_line.rstrip().endswith("{")
        while pretty and (line := self._source.take()) is not None:
            content = line.lstrip()
            if content and len(line) - len(content) <= indent and not content.startswith((b'"', b"}", b"]")):
                self._source.give_back([line])
                return


def _after_prefix(text: str, at: int) -> int:
    """Pass over what a logger wrote before an object, but not over the rest of a line that lost its start."""
    start = _OBJECT_START.search(text, at)
    return start.start() if start and not _PIECE_OF_JSON.search(text, at, start.start()) else at


def _skip_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _describe(error: ValueError, first_line: int) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    rest = error.doc[error.pos :]
    at_line_end = not rest.strip() or rest.startswith(("\n", "\r\n"))
    next_record = error.lineno > 1 and error.colno == 1 and not rest.startswith(("}", "]"))
    if at_line_end or next_record or error.msg.startswith("Unterminated"):
        return "the record is cut off"
    place = f"column {error.colno}"
    if error.lineno > 1:
        place = f"line {first_line + error.lineno - 1}, {place}"
    return f"invalid JSON at {place}: {error.msg.removesuffix(' at').lower()}"
