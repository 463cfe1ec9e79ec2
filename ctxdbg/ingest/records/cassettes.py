"""Reads a VCR cassette in YAML as one record for each interaction.

We build the values from the YAML parser's events, not with `yaml.load`. This gives us line numbers and lets
us enforce limits, and a YAML tag can never construct an object.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import Any

from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.record import BadRecord, Record
from ctxdbg.ingest.records.streams import peek
from ctxdbg.support.text.json import as_text, loads
from ctxdbg.support.text.regex import lazy_regex

CASSETTE_KEYS = ("interactions", "http_interactions")
BINARY_KEY = "base64_string"
"""Binary data stays in base64, in an object with this key. Ruby's VCR does the same in JSON."""
LARGEST_CASSETTE = 64 << 20
"""The limit in bytes. It applies to the file, and also to the data after aliases are expanded."""
MOST_VALUES = 1_000_000
DEEPEST_NESTING = 100

_OPENING = lazy_regex(rb"(?:http_)?interactions:")
_PREAMBLE = lazy_regex(rb"\s*(?:#|$)|---|%YAML|version:|recorded_with:")
_LONGEST_PREAMBLE = 100
_NUMBER = lazy_regex(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30}(?:[eE][-+][0-9]{1,2})?)?")
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}


def peek_cassette(lines: Iterator[bytes]) -> tuple[bool, Iterator[bytes]]:
    """Return True if the lines are a cassette, and an iterator that starts again at the first line."""

    def last(head: list[bytes]) -> bytes:
        return head[-1].removeprefix(codecs.BOM_UTF8) if head else b""

    head, lines = peek(lines, lambda head: not _PREAMBLE.match(last(head)) or len(head) > _LONGEST_PREAMBLE)
    return _OPENING.match(last(head)) is not None, lines


def split_cassette(
    path: str, lines: Iterator[bytes], charset: Charset | None = None
) -> Iterator[Record | BadRecord]:
    import yaml

    texts: list[str] = []
    size, charset = 0, charset or Charset()
    try:
        for line in lines:
            if (size := size + len(line)) > LARGEST_CASSETTE:
                raise InputError(f"{path}: the cassette exceeds the limit of {LARGEST_CASSETTE >> 20} MB")
            texts.append(charset.decode(line))
    except RecordError as error:
        yield BadRecord(len(texts) + 1, str(error))
    text = "".join(texts)
    events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    try:
        yield from _ValueBuilder(path, events).interactions()
    except yaml.MarkedYAMLError as error:
        # Don't use `str(error)`: it quotes the file, and the quote may contain an API key.
        number = error.problem_mark.line + 1 if error.problem_mark else 1
        yield BadRecord(number, f"invalid YAML: {error.problem}")
    except yaml.reader.ReaderError as error:
        number = text.encode().count(b"\n", 0, error.position) + 1
        yield BadRecord(number, "invalid YAML: the line contains a control character")


class _ValueBuilder:
    def __init__(self, path: str, events: Iterator[Any]) -> None:
        self._path = path
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._characters = 0

    def interactions(self) -> Iterator[Record | BadRecord]:
        for event in self._events:
            if _kind(event) != "MappingStart":
                continue
            for key in self._members():
                wanted, start = self._value(key, 1) in CASSETTE_KEYS, next(self._events)
                if wanted and _kind(start) == "SequenceStart":
                    yield from map(self._record, self._members())
                else:
                    self._value(start, 1)

    def _record(self, start: Any) -> Record | BadRecord:
        value, line = self._value(start, 2), start.start_mark.line + 1
        return Record(value, line) if isinstance(value, dict) else BadRecord(line, "not an HTTP interaction")

    def _members(self) -> Iterator[Any]:
        """Yield the first event of each member of the current list or mapping."""
        while not _kind(event := next(self._events)).endswith("End"):
            yield event

    def _value(self, event: Any, depth: int) -> Any:
        if depth > DEEPEST_NESTING:
            raise self._error(event, f"YAML is nested deeper than the limit of {DEEPEST_NESTING} levels")
        kind, values, characters = _kind(event), self._values, self._characters
        if kind == "Alias":
            if event.anchor not in self._anchors:
                raise self._error(event, "a YAML alias refers to an undefined anchor")
            value, values, characters = self._anchors[event.anchor]
            self._count_size(event, values, characters)
            return value
        self._count_size(event, 1, len(event.value) if kind == "Scalar" else 0)
        if kind == "Scalar":
            value = _scalar(event)
        elif kind == "SequenceStart":
            value = [self._value(item, depth + 1) for item in self._members()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - values, self._characters - characters
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping = {
            as_text(self._value(key, depth)): self._value(next(self._events), depth)
            for key in self._members()
        }
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping

    def _count_size(self, event: Any, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MOST_VALUES or self._characters > LARGEST_CASSETTE:
            limit = f"{MOST_VALUES:,} values or {LARGEST_CASSETTE >> 20} MB"
            raise self._error(event, f"with its aliases expanded, the YAML exceeds the limit of {limit}")

    def _error(self, event: Any, reason: str) -> InputError:
        return InputError(f"{self._path}:{event.start_mark.line + 1}: {reason}")


def _kind(event: Any) -> str:
    return type(event).__name__.removesuffix("Event")


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.tag and event.tag.endswith("binary"):
        return {BINARY_KEY: text}
    if not event.implicit[0] or event.style:
        return text
    return loads(text) if _NUMBER.fullmatch(text) else _CONSTANTS.get(text.lower(), text)
