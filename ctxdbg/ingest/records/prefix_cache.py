"""Parses the lines of a request log without parsing the same history again and again.

Most of a line is a history that an earlier line already contained, byte for byte. Comparing bytes is about
twenty times as fast as parsing them. So we cut out the known prefix of the history, parse the rest, and put
the earlier line's parsed items back in. Any other line is parsed in the normal way.
"""

from collections import OrderedDict
from typing import Any, NamedTuple

import orjson

from ctxdbg.model import EMPTY_HISTORY, History
from ctxdbg.support.text.json import load_at
from ctxdbg.support.text.regex import lazy_regex

_HISTORY_START = lazy_regex(rb'"(messages|input|contents)": ?\[')
_WRAPPER_KEYS = ("request", "body")
_PLACEHOLDER = "\0history\0"
_PLACEHOLDER_JSON = orjson.dumps(_PLACEHOLDER)
_SHORTEST_PREFIX_BITS = 11
_SAMPLE_BYTES = 96
_MOST_KEPT_BYTES = 48 << 20
_MOST_CANDIDATES = 8
_FIRST_PAUSE_AFTER = 256

_Key = tuple[int, bytes]


class ResentMessages(list[Any]):
    """A list of raw messages that starts with the messages of an earlier request."""

    progress: tuple[int, History] = (0, EMPTY_HISTORY)
    """How many of the messages have already been read, and the history that they make."""


class _Prefix(NamedTuple):
    source: bytes
    """The items' JSON, without the brackets around them."""
    items: ResentMessages


class LineParser:
    def __init__(self) -> None:
        self._prefixes: OrderedDict[_Key, list[_Prefix]] = OrderedDict()
        self._kept_bytes = 0
        self._misses = 0

    def parse(self, line: bytes) -> Any:
        """Return the same value as `orjson.loads(line)`."""
        if len(line) >> _SHORTEST_PREFIX_BITS and self._worth_trying():
            opening = _HISTORY_START.search(line)
            try:
                if opening and (value := self._parse_with_cache(line, opening.end(), opening[1].decode())):
                    return value
            except ValueError:
                pass
        return orjson.loads(line)

    def _worth_trying(self) -> bool:
        """A cache miss is slower than a normal parse. After many misses in a row, try only now and then."""
        self._misses += 1
        return self._misses < _FIRST_PAUSE_AFTER or self._misses % 2048 > 1792

    def _parse_with_cache(self, line: bytes, start: int, name: str) -> Any:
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
        items = holder[name] = ResentMessages(known.items + added if known else added)
        if known:
            items.progress = known.items.progress
            self._misses = 0
        self._keep(_Prefix(line[start : len(line) - len(after) - 1], items))
        return value

    def _take_known(self, line: bytes, start: int) -> _Prefix | None:
        for bits in range((len(line) - start).bit_length() - 1, _SHORTEST_PREFIX_BITS - 1, -1):
            key = _key(line, start, bits)
            candidates = self._prefixes.get(key, [])
            for position, prefix in enumerate(candidates):
                if line.startswith(prefix.source, start):
                    self._kept_bytes -= len(candidates.pop(position).source)
                    if not candidates:
                        del self._prefixes[key]
                    return prefix
        return None

    def _keep(self, prefix: _Prefix) -> None:
        bits = len(prefix.source).bit_length() - 1
        if bits < _SHORTEST_PREFIX_BITS or not prefix.source.endswith(b"}"):
            return
        key = _key(prefix.source, 0, bits)
        candidates = self._prefixes.setdefault(key, [])
        self._prefixes.move_to_end(key)
        candidates.insert(0, prefix)
        self._kept_bytes += len(prefix.source)
        if len(candidates) > _MOST_CANDIDATES:
            self._kept_bytes -= len(candidates.pop().source)
        while self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept_bytes -= sum(len(old.source) for old in self._prefixes.popitem(last=False)[1])


def _key(data: bytes, start: int, bits: int) -> _Key:
    """Make a key from the bytes before offset `2 ** bits`. A longer history has the same bytes there."""
    end = start + (1 << bits)
    return bits, data[end - _SAMPLE_BYTES : end]


def _holder_of_placeholder(value: Any, name: str) -> dict[str, Any] | None:
    while isinstance(value, dict):
        if value.get(name) == _PLACEHOLDER:
            return value
        value = next((value[key] for key in _WRAPPER_KEYS if key in value), None)
    return None
