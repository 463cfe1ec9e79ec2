"""Moves an application's cache marks to the part of a request that the next request will repeat."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxdbg.ingest.dialects.blocks import CACHE_KEYS
from ctxdbg.ingest.dialects.writers.base import Rewrite
from ctxdbg.support.text.json import Json, as_dict, as_list, dicts, dig

_MOST_MARKS = 4
_ONE_HOUR = "1h"
_MARKABLE_TYPES = (None, "text", "input_text", "image", "image_url", "document", "tool_use", "tool_result")
_MARKABLE_KEYS = {"role", "content", "type", "name", "tool_call_id", "tool_calls"}
"""We don't mark a message that has any other field, such as `clear_at`. The provider may refuse it."""


class MarkStyle(NamedTuple):
    text_type: str = "text"
    """A plain string cannot have a cache mark, so it is converted to a part of this type."""
    is_separate_part: bool = False
    """True if a mark is a separate part. Otherwise it is a key in a part."""


def with_marks_placed(
    sent: list[Any], given: list[Any], rewrite: Rewrite, style: MarkStyle, body: Json
) -> list[Any]:
    """Add marks where they are needed. A request without marks gets none, and no mark is removed."""
    sent = list(sent)
    tools = dicts(body.get("tools") or dig(body, "toolConfig", "tools"))
    other_marks = sum(len(list(_marks_on(holder))) for holder in (body, *tools))
    for wanted_end, mark in _needed_marks(sent, given, rewrite, body):
        ends = range(wanted_end, 0, -1)
        end = next((end for end in ends if _marks(sent[end - 1]) or _marked(sent[end - 1], mark, style)), 0)
        if (
            not end
            or _marks(sent[end - 1])
            or other_marks + sum(len(_marks(entry)) for entry in sent) >= _MOST_MARKS
        ):
            continue
        # The API does not allow a one-hour mark after a five-minute mark.
        later = (other for entry in sent[end:] for other in _marks(entry))
        mark = next((other for other in (*later, *_marks_on(body)) if _lasts_an_hour(other)), mark)
        sent[end - 1] = _marked(sent[end - 1], mark, style)
    return sent


def _needed_marks(
    sent: list[Any], given: list[Any], rewrite: Rewrite, body: Json
) -> Iterator[tuple[int, Json]]:
    """Yield each mark that is needed, with the number of messages that it should cover."""
    origins = [outgoing.origin for outgoing in rewrite.messages]
    stable = len(sent) if rewrite.changing is None else rewrite.changing
    if stable < len(sent):
        beyond = [*(mark for entry in sent[stable:] for mark in _marks(entry)), *_marks_on(body)]
        yield from ((stable, mark) for mark in beyond[:1])
    still_marked = {origin for origin, entry in zip(origins, sent, strict=True) if _marks(entry)}
    for position, entry in enumerate(given):
        if position not in still_marked and (marks := _marks(entry)):
            later = (at for at, origin in enumerate(origins) if origin is not None and origin > position)
            yield min(next(later, stable), stable), marks[0]


def _marks(entry: Any) -> list[Json]:
    parts = dicts(as_dict(entry).get("content"))
    inner = (inner_part for part in parts for inner_part in dicts(part.get("content")))
    return [mark for holder in (as_dict(entry), *parts, *inner) for mark in _marks_on(holder)]


def _marks_on(holder: Json) -> Iterator[Json]:
    return ({key: holder[key]} for key in CACHE_KEYS if holder.get(key))


def _lasts_an_hour(mark: Json) -> bool:
    return any(dig(value, "ttl") == _ONE_HOUR for value in mark.values())


def _marked(entry: Any, mark: Json, style: MarkStyle) -> Json | None:
    """Return the entry with the mark on its last part, or None if the entry cannot have a mark."""
    content = as_dict(entry).get("content")
    if isinstance(content, str) and content:
        is_output = entry["role"] == "assistant" and style.text_type != "text"
        content = [{"type": "output_text" if is_output else style.text_type, "text": content}]
    parts = as_list(content)
    takes_mark = parts and isinstance(parts[-1], dict) and parts[-1].get("type") in _MARKABLE_TYPES
    if not takes_mark or entry.keys() - _MARKABLE_KEYS:
        return None
    parts = [*parts, mark] if style.is_separate_part else [*parts[:-1], parts[-1] | mark]
    return as_dict(entry) | {"content": parts}
