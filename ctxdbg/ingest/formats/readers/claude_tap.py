"""Reads claude-tap's log of a coding agent's requests, over HTTP or a WebSocket."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.http import Capture, read_captures
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_list, as_number, as_text, as_time, dicts, dig

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "error")


def _is_capture(record: Json) -> bool:
    return "request_id" in record and "turn" in record and bool(dig(record, "request", "path"))


def read(source: Source) -> Iterator[Call]:
    return read_captures(source, _without_warm_ups(source))


def _without_warm_ups(source: Source) -> Iterator[Capture]:
    warm_ups: dict[str, Json] = {}
    for record in source.records:
        if not as_dict(record.value.get("request")):
            source.skip(record.line, "the record has no request")
            continue
        for capture in _captures(record):
            body = _after_warm_up(as_dict(capture.request), warm_ups)
            if body.get("generate") is False:
                warm_ups[_response_id(capture.response)] = body
            else:
                yield replace(capture, request=body or capture.request)


def _captures(record: Record) -> Iterator[Capture]:
    request, response = (as_dict(record.value.get(side)) for side in ("request", "response"))
    streamed = [event.get("data") for event in dicts(response.get("sse_events"))]
    capture = Capture(
        line=record.line,
        url=as_text(record.value.get("upstream_base_url")).rstrip("/") + as_text(request.get("path")),
        method=request.get("method"),
        request=request.get("body"),
        response=response.get("body") or streamed,
        status=as_count(response.get("status")),
        timestamp=as_time(record.value.get("timestamp")),
        latency_ms=as_number(record.value.get("duration_ms")),
        error=response.get("error"),
    )
    sent = [event for event in dicts(request.get("ws_events")) if event.get("type") == "response.create"]
    if not sent:
        yield capture
        return
    # The record's bodies show only the connection's last call, and its duration covers all the calls.
    for body, events in zip_longest(sent, _replies(dicts(response.get("ws_events")))[: len(sent)]):
        error = None if events else capture.error
        yield replace(capture, request=body, response=events, latency_ms=None, error=error)


def _replies(events: list[Json]) -> list[list[Json]]:
    replies: list[list[Json]] = [[]]
    for event in events:
        replies[-1].append(event)
        if event.get("type") in _LAST_EVENTS:
            replies.append([])
    return replies


def _response_id(response: Any) -> str:
    return as_text(dig(response, -1, "response", "id") or dig(response, "id"))


def _after_warm_up(body: Json, warm_ups: dict[str, Json]) -> Json:
    """Add a warm-up's input to the request that continues it. The warm-up itself is not a call."""
    previous = as_text(body.get("previous_response_id"))
    if not previous or previous not in warm_ups:
        return body
    warm_up = warm_ups[previous]
    added = as_list(body.get("input")) or list(filter(None, [body.get("input")]))
    items = as_list(warm_up.get("input")) + added
    return body | {"input": items, "previous_response_id": warm_up.get("previous_response_id")}


FORMAT = Format("claude-tap", "a claude-tap log", score_if_any(Score.LIKELY, _is_capture), read)
