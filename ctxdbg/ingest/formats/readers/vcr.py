"""Reads the cassettes of vcrpy, Ruby's VCR and go-vcr, in YAML or JSON."""

from collections.abc import Iterator
from typing import Any

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.http import Capture, read_captures
from ctxdbg.ingest.formats.http_bodies import Base64
from ctxdbg.ingest.records import Record
from ctxdbg.ingest.records.cassettes import BINARY_KEY, CASSETTE_KEYS
from ctxdbg.model import Call, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, dig, first

_WRAPPERS = frozenset({"string", "encoding", BINARY_KEY})


def _has_interactions(record: Json) -> bool:
    listed = dig(first(record, *CASSETTE_KEYS), 0)
    request = as_dict(dig(listed or record, "request"))
    return "method" in request and bool(listed or "uri" in request or dig(record, "response", "code"))


def read(source: Source) -> Iterator[Call]:
    interactions = (interaction for record in source.records for interaction in _interactions(record))
    for call in read_captures(source, map(_capture, interactions)):
        # Different tests share prompts, so never link calls from two cassettes into one conversation.
        yield replace(call, labels=replace(call.labels, run=source.path))


def _interactions(record: Record) -> list[Record]:
    return [child for key in CASSETTE_KEYS for child in record.children(key)] or [record]


def _capture(interaction: Record) -> Capture:
    request, response = (as_dict(interaction.value.get(side)) for side in ("request", "response"))
    return Capture(
        line=interaction.line,
        url=first(request, "uri", "url"),
        method=request.get("method"),
        request=_body(request),
        response=_body(response),
        status=as_count(dig(response, "status", "code") or first(response, "status_code", "code")),
    )


def _body(message: Json) -> Any:
    body = first(message, "parsed_body", "body", "content")
    while isinstance(body, dict) and body and body.keys() <= _WRAPPERS:
        body = Base64(body[BINARY_KEY]) if BINARY_KEY in body else body.get("string")
    return body


FORMAT = Format("vcr", "a VCR cassette", score_if_any(Score.LIKELY, _has_interactions), read)
