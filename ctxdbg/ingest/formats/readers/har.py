"""Reads HTTP archives (HAR) from a browser, a proxy or Polly.JS."""

from collections.abc import Iterator
from typing import Any

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.http import Capture, read_captures
from ctxdbg.ingest.formats.http_bodies import Base64
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json, as_count, as_dict, as_number, as_time, dig


def _is_archive(record: Json) -> bool:
    return isinstance(dig(record, "log", "entries"), list)


def read(source: Source) -> Iterator[Call]:
    entries = (entry for record in source.records for entry in record.children("log", "entries"))
    return read_captures(source, map(_capture, entries))


def _capture(entry: Record) -> Capture:
    request, response = as_dict(entry.value.get("request")), as_dict(entry.value.get("response"))
    elapsed = as_number(entry.value.get("time"))
    return Capture(
        line=entry.line,
        url=request.get("url"),
        method=request.get("method"),
        request=_body(as_dict(request.get("postData"))),
        response=_body(as_dict(response.get("content"))),
        status=as_count(response.get("status")),
        timestamp=as_time(entry.value.get("startedDateTime")),
        latency_ms=elapsed if elapsed and elapsed > 0 else None,
        error=response.get("_error"),
    )


def _body(content: Json) -> Any:
    text = content.get("text")
    return Base64(text) if content.get("encoding") == "base64" else text


FORMAT = Format("har", "an HTTP archive", score_if_any(Score.CERTAIN, _is_archive), read)
