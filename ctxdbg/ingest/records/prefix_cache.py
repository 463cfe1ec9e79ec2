"""Parses a request log's line at the cost of what is new in it.

Most of a line is the history that an earlier line already held, byte for byte. Comparing bytes is
some twenty times as fast as parsing them, so the known stretch is cut out, the rest is parsed, and
the earlier line's items are put back in. Whatever does not fit this pattern is parsed whole.
"""

from collections import OrderedDict
from typing import Any, NamedTuple

import orjson

from ctxdbg.model import EMPTY_HISTORY, History
from ctxdbg.support.text.json import load_at
from ctxdbg.support.text.regex import lazy_regex

_HISTORY_START = lazy_regex(rb'"(messages|input|contents)": ?\[')
_HOLDERS = ("request", "body")
_PLACEHOLDER = "\0history\0"
_PLACEHOLDER_JSON = orjson.dumps(_PLACEHOLDER)
_SHORTEST_STRETCH_BITS = 11
_SAMPLE_BYTES = 96
_MOST_KEPT_BYTES = 48 << 20
_MOST_CANDIDATES = 8
_FIRST_PAUSE_AFTER = 256

_Key = tuple[int, bytes]


class Resent(list[Any]):
    """A list of raw messages that remembers how far it has been turned into a history."""

    progress: tuple[int, History] = (0, EMPTY_HISTORY)


class _Stretch(NamedTuple):
    source: bytes
    """The items' JSON, without the brackets around them."""
    items: Resent


class LineParser:
    def __init__(self) -> None:
        self._stretches: OrderedDict[_Key, list[_Stretch]] = OrderedDict()
        self._kept_bytes = 0
        self._misses = 0

    def parse(self, line: bytes) -> Any:
        """Return what `orjson.loads` would."""
        if len(line) >> _SHORTEST_STRETCH_BITS and self._worth_trying():
            opening = _HISTORY_START.search(line)
            try:
                if opening and (value := self._parse_around(line, opening.end(), opening[1].decode())):
                    return value
            except ValueError:
                pass
        return orjson.loads(line)

    def _worth_trying(self) -> bool:
        """A miss costs more than a plain parse, so after many in a row try only in spells."""
        self._misses += 1
        return self._misses < _FIRST_PAUSE_AFTER or self._misses % 2048 > 1792

    def _parse_around(self, line: bytes, start: int, name: str) -> Any:
        known = self._take_known(line, start)
        rest = line[start + len(known.source) :] if known else line[start:]
        text = "[" + (rest.removeprefix(b",") if known else rest).decode()
        added, end = load_at(text, 0)
        if known and bool(added) != rest.startswith(b","):
            return None
        after = text[end:].encode()
        value = orjson.loads(b"".join((line[: start - 1], _PLACEHOLDER_JSON, after)))
        holder = _holder_of_placeholder(value, name)
        if holder is None:
            return None
        items = holder[name] = Resent(known.items + added if known else added)
        if known:
            items.progress = known.items.progress
            self._misses = 0
        self._keep(_Stretch(line[start : len(line) - len(after) - 1], items))
        return value

    def _take_known(self, line: bytes, start: int) -> _Stretch | None:
        for bits in range((len(line) - start).bit_length() - 1, _SHORTEST_STRETCH_BITS - 1, -1):
            key = _key(line, start, bits)
            candidates = self._stretches.get(key, [])
            for position, stretch in enumerate(candidates):
                if line.startswith(stretch.source, start):
                    self._kept_bytes -= len(candidates.pop(position).source)
                    if not candidates:
                        del self._stretches[key]
                    return stretch
        return None

    def _keep(self, stretch: _Stretch) -> None:
        bits = len(stretch.source).bit_length() - 1
        if bits < _SHORTEST_STRETCH_BITS or not stretch.source.endswith(b"}"):
            return
        key = _key(stretch.source, 0, bits)
        candidates = self._stretches.setdefault(key, [])
        self._stretches.move_to_end(key)
        candidates.insert(0, stretch)
        self._kept_bytes += len(stretch.source)
        if len(candidates) > _MOST_CANDIDATES:
            self._kept_bytes -= len(candidates.pop().source)
        while self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept_bytes -= sum(len(old.source) for old in self._stretches.popitem(last=False)[1])


def _key(data: bytes, start: int, bits: int) -> _Key:
    """Sample the bytes just before a power of two, which a stretch and all its extensions share."""
    end = start + (1 << bits)
    return bits, data[end - _SAMPLE_BYTES : end]


def _holder_of_placeholder(value: Any, name: str) -> dict[str, Any] | None:
    while isinstance(value, dict):
        if value.get(name) == _PLACEHOLDER:
            return value
        value = next((value[key] for key in _HOLDERS if key in value), None)
    return None
