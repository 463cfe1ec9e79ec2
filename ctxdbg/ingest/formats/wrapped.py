"""Finds a log inside another log: in Docker's `log`, CloudWatch's `events.message`, Elastic's `_source`.

No wrapper is known by name. Each field is opened in turn, until its records are in a known format.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from ctxdbg.ingest.formats.audit import mentions_messages
from ctxdbg.ingest.formats.base import TIME_KEYS
from ctxdbg.ingest.records import Damage, Record, split_records
from ctxdbg.model import replace
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import as_text, first

Found = Iterable[Record | Damage]

_DEEPEST = 4
_MOST_FIELDS = 300
_MOST_RECORDS = 2_000
_PIECE_BYTES = 16_000
"""Docker stores a longer line in pieces, of which only the last ends in a line break."""


def find_log(sample: Sequence[Record], is_log: Callable[[list[Record]], bool]) -> tuple[str, ...]:
    """Return the shortest path of keys at which a log stands, or none."""
    waiting: deque[tuple[tuple[str, ...], Sequence[Record]]] = deque([((), sample)])
    tried = 0
    while waiting:
        path, outer = waiting.popleft()
        for key in dict.fromkeys(key for record in outer for key in record.value):
            if (tried := tried + 1) > _MOST_FIELDS:
                return ()
            found = _opened((record for record in outer if key in record.value), key)
            inner = list(islice((item for item in found if isinstance(item, Record)), _MOST_RECORDS))
            if inner and is_log(inner):
                return (*path, key)
            if inner and len(path) + 1 < _DEEPEST:
                waiting.append(((*path, key), inner))
    return ()


def unwrapped(found: Found, path: Sequence[str]) -> Iterator[Record | Damage]:
    """Each record keeps the line of the one that held it, and takes its time for want of its own."""
    for key in path:
        found = _opened(found, key)
    return iter(found)


def _opened(found: Found, key: str) -> Iterator[Record | Damage]:
    pieces: list[Record] = []
    for item in found:
        if isinstance(item, Damage):
            yield item
        elif isinstance(value := item.value.get(key), str):
            pieces.append(item)
            if not _goes_on(pieces[0].value[key], value, key):
                yield from _in_text(pieces, key)
                pieces = []
        elif isinstance(value, dict | list):
            inner = [Record(value, item.line)] if isinstance(value, dict) else item.children(key)
            yield from (_held(record, item) for record in inner)
        elif mentions_messages(as_text(item.value)):
            yield Damage(item.line, f"it holds messages, but not under {excerpt(key)} as the others do")
    yield from _in_text(pieces, key)


def _goes_on(opening: str, text: str, key: str) -> bool:
    if opening.endswith("{\n"):  # pretty-printed, and logged line by line
        return not text.startswith("}")
    return key == "log" and not text.endswith("\n") and len(text.encode()) >= _PIECE_BYTES


def _in_text(pieces: list[Record], key: str) -> Iterator[Record | Damage]:
    text = "".join(piece.value[key] for piece in pieces)
    if "{" in text or mentions_messages(text):
        for item in split_records(iter(text.encode().splitlines(keepends=True))):
            line = pieces[0].line
            yield (
                _held(Record(item.value, line), pieces[0])
                if isinstance(item, Record)
                else replace(item, line=line)
            )


def _held(record: Record, holder: Record) -> Record:
    value = record.value
    if value.keys().isdisjoint(TIME_KEYS) and (time := first(holder.value, "@timestamp", *TIME_KEYS)):
        value = value | {"timestamp": time}
    return replace(record, value=value, embedded=True)
