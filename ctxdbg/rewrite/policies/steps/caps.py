"""Shortens a tool result, so that it keeps its structure and says what is missing."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from ctxdbg.support.text.display import plural
from ctxdbg.support.text.json import dumps, structure
from ctxdbg.tokens.meter import Meter

_TIGHTER = 0.95
_SHORTEST = 40
_CHARACTERS_FOR_A_ROW = 20
_FEWEST_FIELDS = 40
_SHORTEST_STRING = 120


def capped(text: str, tokens: int, meter: Meter) -> str:
    """JSON keeps its totals and first rows. Other text keeps its start and its end, where errors stand."""
    if meter.text(text) <= tokens:
        return text
    short = text
    if (value := structure(text)) is not None:
        short = _shrink_to_fit(text, tokens, meter, partial(_json_within, value))
    # JSON whose first row alone is too long is cut like plain text.
    if short is text or meter.text(short) > 2 * tokens + _SHORTEST_STRING:
        short = _shrink_to_fit(text, tokens, meter, partial(_ends, text))
    return short if len(short) < len(text) else text


def _shrink_to_fit(text: str, tokens: int, meter: Meter, shorten: Callable[[int], str]) -> str:
    """Give `shorten` fewer characters until its result fits."""
    room = len(text)
    while meter.text(text) > tokens and room > _SHORTEST:
        room = int(_TIGHTER * min(room, len(text) * tokens / meter.text(text)))
        text = shorten(room)
    return text


def _json_within(value: Any, room: int) -> str:
    """Write the value with as many rows, and as much of each string, as these characters hold."""

    def to_text(length: int) -> str:
        rows = max(length // _CHARACTERS_FOR_A_ROW, 1)
        if isinstance(value, list) and len(value) > rows:
            return dumps(
                {"total": len(value), "truncated": True, "first": _pruned(value[:rows], rows, length)}
            )
        return dumps(_pruned(value, rows, length))

    lengths = range(0, room * _CHARACTERS_FOR_A_ROW, _CHARACTERS_FOR_A_ROW)
    return to_text(lengths[max(bisect_right(lengths, room, key=lambda n: len(to_text(n))) - 1, 0)])


def _pruned(value: Any, rows: int, length: int) -> Any:
    if isinstance(value, str):
        return _ends(value, max(length, _SHORTEST_STRING))
    if isinstance(value, list):
        rest = [f"[truncated: {rows} of {len(value)} items shown]"] if len(value) > rows else []
        return [_pruned(item, rows, length) for item in value[:rows]] + rest
    if isinstance(value, dict):
        most = max(rows, _FEWEST_FIELDS)
        kept = {key: _pruned(inner, rows, length) for key, inner in islice(value.items(), most)}
        return kept | {"truncated": f"{most} of {len(value)} fields shown"} if len(value) > most else kept
    return value


def _ends(text: str, room: int) -> str:
    if len(text) <= room + _SHORTEST:
        return text
    start, end = text[: room * 3 // 4], text[len(text) - room // 4 :]
    if (line_end := start.rfind("\n")) > len(start) // 2:
        start = start[:line_end]
    if 0 <= (line_start := end.find("\n")) < len(end) // 2:
        end = end[line_start + 1 :]
    omitted = plural(len(text) - len(start) - len(end), "character")
    return f"{start}\n[truncated: {omitted} of {len(text):,} omitted]\n{end}"
