"""Finds a log inside another log, such as Docker's `log` field or CloudWatch's `events.message`.

No wrapper is known by name. We try each field in turn, until one contains records in a known format.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from ctxdbg.ingest.formats.audit import count_messages
from ctxdbg.ingest.formats.base import TIME_KEYS
from ctxdbg.ingest.records import BadRecord, Record, split_records
from ctxdbg.model import replace
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import as_text, first

_Items = Iterable[Record | BadRecord]

_DEEPEST = 4
_MOST_FIELDS = 300
_MOST_RECORDS = 2_000
_PIECE_BYTES = 16_000
"""Docker splits a longer line into pieces. Only the last piece ends with a line break."""


def find_log(sample: Sequence[Record], is_log: Callable[[list[Record]], bool]) -> tuple[str, ...]:
    """Return the shortest path of keys that leads to a log, or an empty path if there is none."""
    waiting: deque[tuple[tuple[str, ...], Sequence[Record]]] = deque([((), sample)])
    tried = 0
    while waiting:
        path, outer = waiting.popleft()
        for key in dict.fromkeys(key for record in outer for key in record.value):
            if (tried := tried + 1) > _MOST_FIELDS:
                return ()
            items = _records_under((record for record in outer if key in record.value), key)
            inner = list(islice((item for item in items if isinstance(item, Record)), _MOST_RECORDS))
            if inner and is_log(inner):
                return (*path, key)
            if inner and len(path) + 1 < _DEEPEST:
                waiting.append(((*path, key), inner))
    return ()


def unwrapped(items: _Items, path: Sequence[str]) -> Iterator[Record | BadRecord]:
    """Yield the inner records. Each gets its wrapper's line, and also its time if it has none."""
    for key in path:
        items = _records_under(items, key)
    return iter(items)


def _records_under(items: _Items, key: str) -> Iterator[Record | BadRecord]:
    pieces: list[Record] = []
    for item in items:
        if isinstance(item, BadRecord):
            yield item
        elif isinstance(value := item.value.get(key), str):
            pieces.append(item)
            if not _is_unfinished(pieces[0].value[key], value, key):
                yield from _in_text(pieces, key)
                pieces = []
        elif isinstance(value, dict | list):
            inner = [Record(value, item.line)] if isinstance(value, dict) else item.children(key)
            yield from (_as_embedded(record, item) for record in inner)
        elif count_messages(as_text(item.value)):
            yield BadRecord(item.line, f"it has messages, but not under {excerpt(key)} like other lines")
    yield from _in_text(pieces, key)


def _is_unfinished(opening: str, text: str, key: str) -> bool:
    if opening.endswith("{\n"):  # This is pretty-printed JSON that was logged line by line.
        return not text.startswith("}")
    return key == "log" and not text.endswith("\n") and len(text.encode()) >= _PIECE_BYTES


def _in_text(pieces: list[Record], key: str) -> Iterator[Record | BadRecord]:
    text = "".join(piece.value[key] for piece in pieces)
    if "{" in text or count_messages(text):
        for item in split_records(iter(text.encode().splitlines(keepends=True))):
            line = pieces[0].line
            if isinstance(item, Record):
                yield _as_embedded(Record(item.value, line), pieces[0])
            else:
                yield replace(item, line=line)


def _as_embedded(record: Record, holder: Record) -> Record:
    value = record.value
    if value.keys().isdisjoint(TIME_KEYS) and (time := first(holder.value, "@timestamp", *TIME_KEYS)):
        value = value | {"timestamp": time}
    return replace(record, value=value, embedded=True)
