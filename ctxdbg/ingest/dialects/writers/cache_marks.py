"""Keeps an application's cache marks on the part of a request that the next request will repeat."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxdbg.ingest.dialects.blocks import CACHE_KEYS
from ctxdbg.ingest.dialects.writers.base import Rewrite
from ctxdbg.support.text.json import Json, as_dict, as_list, dicts, dig

_MOST_MARKS = 4
_LONG_LIFE = "1h"
_MARKABLE_TYPES = (None, "text", "input_text", "image", "image_url", "document", "tool_use", "tool_result")
_MARKABLE_KEYS = {"role", "content", "type", "name", "tool_call_id", "tool_calls"}
"""A message with any other field, such as `clear_at`, may be one on which the provider refuses a mark."""


class MarkStyle(NamedTuple):
    text_type: str = "text"
    """The type of the part that a plain text becomes, to carry a mark."""
    own_part: bool = False
    """A mark is a part of its own, not a key of one."""


def with_marks_placed(
    sent: list[Any], given: list[Any], rewrite: Rewrite, style: MarkStyle, body: Json
) -> list[Any]:
    """A request without marks gets none, and none is taken from a message that is still sent."""
    sent = list(sent)
    tools = dicts(body.get("tools") or dig(body, "toolConfig", "tools"))
    beside = sum(len(list(_marks_on(holder))) for holder in (body, *tools))
    for wanted_end, mark in _wanted(sent, given, rewrite, body):
        ends = range(wanted_end, 0, -1)
        end = next((end for end in ends if _marks(sent[end - 1]) or _marked(sent[end - 1], mark, style)), 0)
        if not end or _marks(sent[end - 1]) or beside + sum(len(_marks(one)) for one in sent) >= _MOST_MARKS:
            continue
        # A mark that lives for an hour may not follow one that lives for minutes.
        later = (other for one in sent[end:] for other in _marks(one))
        mark = next((other for other in (*later, *_marks_on(body)) if _lives_long(other)), mark)
        sent[end - 1] = _marked(sent[end - 1], mark, style)
    return sent


def _wanted(sent: list[Any], given: list[Any], rewrite: Rewrite, body: Json) -> Iterator[tuple[int, Json]]:
    """Yield how many messages a mark should close, and the mark."""
    origins = [one.origin for one in rewrite.messages]
    stable = len(sent) if rewrite.changing is None else rewrite.changing
    if stable < len(sent):
        beyond = [*(mark for entry in sent[stable:] for mark in _marks(entry)), *_marks_on(body)]
        yield from ((stable, mark) for mark in beyond[:1])
    still_marked = {origin for origin, entry in zip(origins, sent, strict=True) if _marks(entry)}
    for position, entry in enumerate(given):
        if position not in still_marked and (marks := _marks(entry)):
            later = (n for n, origin in enumerate(origins) if origin is not None and origin > position)
            yield min(next(later, stable), stable), marks[0]


def _marks(entry: Any) -> list[Json]:
    parts = dicts(as_dict(entry).get("content"))
    inner = (one for part in parts for one in dicts(part.get("content")))
    return [mark for holder in (as_dict(entry), *parts, *inner) for mark in _marks_on(holder)]


def _marks_on(holder: Json) -> Iterator[Json]:
    return ({key: holder[key]} for key in CACHE_KEYS if holder.get(key))


def _lives_long(mark: Json) -> bool:
    return any(dig(value, "ttl") == _LONG_LIFE for value in mark.values())


def _marked(entry: Any, mark: Json, style: MarkStyle) -> Json | None:
    """Return the entry with the mark on its last part, or None if it cannot take one."""
    content = as_dict(entry).get("content")
    if isinstance(content, str) and content:
        typed = (
            "output_text" if entry["role"] == "assistant" and style.text_type != "text" else style.text_type
        )
        content = [{"type": typed, "text": content}]
    parts = as_list(content)
    takes_mark = parts and isinstance(parts[-1], dict) and parts[-1].get("type") in _MARKABLE_TYPES
    if not takes_mark or entry.keys() - _MARKABLE_KEYS:
        return None
    return as_dict(entry) | {"content": [*parts, mark] if style.own_part else [*parts[:-1], parts[-1] | mark]}
