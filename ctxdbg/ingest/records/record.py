"""A JSON object from a file, with its line number."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import Struct

from ctxdbg.support.text.json import Json, as_list, dig, load_at
from ctxdbg.support.text.regex import lazy_regex

_BETWEEN_VALUES = lazy_regex(r"[\s,:]*")


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A part of a file that could not be parsed as a JSON object."""

    line: int
    reason: str
    text: str = field(default="", compare=False)
    """The start of the line, if the line is plain text."""


class Record(Struct, frozen=True):
    value: Json
    line: int
    text: str = ""
    """The source text. It is kept only for a record of several lines, to find the lines of its children."""
    embedded: bool = False
    """True if the record was inside another program's log, which also has unrelated lines."""

    def children(self, *keys: str) -> Iterator[Record]:
        """Yield the objects in the list at this path of keys, each with its line number."""
        items = as_list(dig(self.value, *keys))
        if not self.text or not items:
            yield from (Record(item, self.line) for item in items if isinstance(item, dict))
            return
        at = 0
        for key in keys:
            at = self._start_of_value(at, key)
        line, counted = self.line, 0
        for item, (start, end) in zip(items, self._members(at), strict=False):
            line += self.text.count("\n", counted, start)
            counted = start
            if isinstance(item, dict):
                source = self.text[start:end]
                yield Record(item, line, source if "\n" in source else "")

    def _start_of_value(self, at: int, key: str) -> int:
        spans = list(self._members(at))
        pairs = zip(spans[::2], spans[1::2], strict=False)
        return {load_at(self.text, name[0])[0]: value[0] for name, value in pairs}[key]

    def _members(self, opening: int) -> Iterator[tuple[int, int]]:
        """Yield the span of each item in a list, or of each key and each value in an object."""
        end = opening + 1
        while (gap := _BETWEEN_VALUES.match(self.text, end)) and self.text[gap.end()] not in "]}":
            end = load_at(self.text, gap.end())[1]
            yield gap.end(), end
