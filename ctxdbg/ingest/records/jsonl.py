"""Finds the JSON objects in a stream of lines.

A line that is one JSON object takes the fast path. `_Scanner` handles the rest: arrays, pretty-printed
objects, a logger's prefixes, Python reprs and damaged lines.
"""

import codecs
import json
from collections import deque
from collections.abc import Iterator

import orjson

from ctxdbg.errors import RecordError
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.prefix_cache import LineParser
from ctxdbg.ingest.records.record import BadRecord, Record
from ctxdbg.ingest.records.reprs import printed_objects
from ctxdbg.ingest.records.streams import LONGEST_RECORD
from ctxdbg.support.text.json import load_at
from ctxdbg.support.text.regex import lazy_regex

# Records may be separated by white space, and by the brackets and commas of an array around them.
_GAP = lazy_regex(r"(?:[ \t\r,\]\ufeff\x1e\0]|\[(?=\s*(?:[{\[\]]|\Z)))*+")
_OBJECT_START = lazy_regex(r'\{\s*+(?:["}]|$)')
_PIECE_OF_JSON = lazy_regex(r'"[:,}\]]')
_PREFIXED_LINE = lazy_regex(rb'[^"]{0,500}?(?=\{")')
_MOST_KEPT_CHARACTERS = 4_000


def split_records(lines: Iterator[bytes], charset: Charset | None = None) -> Iterator[Record | BadRecord]:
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
    if source.read_error:
        yield BadRecord(source.number + 1, source.read_error)


class _Lines:
    """An iterator of numbered lines. A caller that has read too far can push lines back."""

    def __init__(self, lines: Iterator[bytes]) -> None:
        self._lines = lines
        self._returned: deque[bytes] = deque()
        self.number = 0
        self.read_error = ""

    def take(self) -> bytes | None:
        try:
            line = self._returned.popleft() if self._returned else next(self._lines)
        except StopIteration:
            return None
        except RecordError as error:
            self.read_error = str(error)
            return None
        self.number += 1
        return line.removeprefix(codecs.BOM_UTF8)

    def push_back(self, lines: list[bytes]) -> None:
        self._returned.extendleft(reversed(lines))
        self.number -= len(lines)


class _Scanner:
    """Reads the records that start on one line. The last of them may continue on later lines."""

    def __init__(self, source: _Lines, line: bytes, charset: Charset) -> None:
        self._decode = charset.decode
        self._source = source
        self._line = line

    def scan(self) -> Iterator[Record | BadRecord]:
        try:
            text = self._decode(self._line)
        except RecordError as error:
            yield BadRecord(self._source.number, str(error))
            return
        at = _after_prefix(text, _skip_gap(text, 0))
        start, printed = printed_objects(text)
        if printed:
            yield from (Record(value, self._source.number, embedded=start > 0) for value in printed)
            return
        while text[at : at + 1] not in ("", "\n"):
            number = self._source.number
            if text[at] != "{":
                yield BadRecord(number, "not a JSON object", text[:_MOST_KEPT_CHARACTERS])
                return
            try:
                record, text, at = self._read_object(text, at)
            except ValueError as error:
                yield BadRecord(number, _describe(error, number))
                self._skip_rest_of_object(text)
                return
            yield record
            at = _skip_gap(text, at)

    def _read_object(self, text: str, start: int) -> tuple[Record, str, int]:
        """Return the object at `start`, the text of the line on which it ends, and its end position there."""
        number = self._source.number
        extra_lines: list[bytes] = []
        texts = [text]
        try:
            while True:
                try:
                    value, end = load_at(text, start)
                    break
                except json.JSONDecodeError as error:
                    if text[error.pos :].strip() or not self._read_more_lines(extra_lines, texts, len(text)):
                        raise
                text = "".join(texts)
        except ValueError:
            self._source.push_back(extra_lines)
            raise
        used_lines = text.count("\n", start, end) if extra_lines else 0
        if not used_lines:
            return Record(value, number), text, end
        self._source.push_back(extra_lines[used_lines:])
        return Record(value, number, text[start:end]), texts[used_lines], end - text.rfind("\n", 0, end) - 1

    def _read_more_lines(self, extra_lines: list[bytes], texts: list[str], size: int) -> bool:
        """Read enough lines to make the text four times as long, so that retries take linear time."""
        if size > LONGEST_RECORD:
            raise RecordError(f"a record is larger than the limit of {LONGEST_RECORD >> 20} MB")
        before, wanted = len(extra_lines), min(3 * size, LONGEST_RECORD + 1 - size)
        while wanted > 0 and (line := self._source.take()) is not None:
            extra_lines.append(line)
            texts.append(self._decode(line))
            wanted -= len(line)
        return len(extra_lines) > before

    def _skip_rest_of_object(self, first_line: str) -> None:
        """Skip the rest of a damaged, pretty-printed object, so that it is reported only once."""
        indent = len(first_line) - len(first_line.lstrip())
        pretty = first_line.rstrip().endswith("{")
        while pretty and (line := self._source.take()) is not None:
            content = line.lstrip()
            if content and len(line) - len(content) <= indent and not content.startswith((b'"', b"}", b"]")):
                self._source.push_back([line])
                return


def _after_prefix(text: str, at: int) -> int:
    """Skip a logger's prefix before an object. Text that looks like broken JSON is not a prefix."""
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
