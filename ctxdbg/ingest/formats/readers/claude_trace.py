"""Reads claude-trace's log of the requests that Claude Code sends."""

from collections.abc import Iterator

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.http import Capture, read_captures
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json, as_count, as_dict, as_time, dig, first


def _is_capture(record: Json) -> bool:
    return "logged_at" in record and bool(dig(record, "request", "url"))


def read(source: Source) -> Iterator[Call]:
    return read_captures(source, _captures(source))


def _captures(source: Source) -> Iterator[Capture]:
    for record in source.records:
        request, response = (as_dict(record.value.get(side)) for side in ("request", "response"))
        if not request:
            source.skip(record.line, "the record has no request")
            continue
        sent, answered = as_time(request.get("timestamp")), as_time(response.get("timestamp"))
        yield Capture(
            line=record.line,
            url=request.get("url"),
            method=request.get("method"),
            request=request.get("body"),
            response=first(response, "body", "body_raw"),
            status=as_count(response.get("status_code")),
            timestamp=sent,
            latency_ms=round((answered - sent) * 1000, 1) if sent and answered else None,
        )


FORMAT = Format("claude-trace", "a claude-trace log", score_if_any(Score.LIKELY, _is_capture), read)
