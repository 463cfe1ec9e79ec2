"""Reads ctxdbg's trace format, and the many custom logs that are similar to it.

A record is a bare request body, or an envelope: an object that contains the body and other fields.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.dialects import is_request, read_usage
from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.formats.audit import count_messages
from ctxdbg.ingest.formats.base import (
    REQUEST_LOG,
    RESPONSE_KEYS,
    TIME_KEYS,
    Format,
    Score,
    Source,
    read_exchange,
    short_values,
)
from ctxdbg.ingest.formats.export import EARLIER, ORIGINAL, UNLOGGED, VERSION, restore_call
from ctxdbg.ingest.records import Record
from ctxdbg.model import EMPTY_HISTORY, Call, Event, History, Labels, Missing, replace
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import (
    Json,
    as_count,
    as_dict,
    as_list,
    as_number,
    as_text,
    as_time,
    first,
    unwrap,
)
from ctxdbg.support.text.regex import lazy_regex

_REQUEST_KEYS = (
    "request",
    "body",
    "request_body",
    "input",
    "payload",
    "kwargs",
    "params",
    "req",
    "json_data",
)
_OPENS_AN_OBJECT = lazy_regex(r"""[\s\[]*+\{\s*+["']""")
_SESSION_KEYS = ("session_id", "conversation_id", "thread_id", "sessionId", "conversationId", "threadId")
# If a record has the request's fields at its top level, these keys are not part of the request.
_NOT_SENT = {*RESPONSE_KEYS, *_SESSION_KEYS, *TIME_KEYS, "choices", "usage", "kwargs", "error", "turn"}
_NO_LABELS = {
    *TIME_KEYS,
    *_REQUEST_KEYS,
    *RESPONSE_KEYS,
    "url",
    "system",
    "prompt",
    "instructions",
}


def score(sample: Sequence[Json]) -> Score:
    if versioned := [record for record in sample if "ctxdbg" in record]:
        return Score.NO if any(EARLIER in record for record in versioned) else Score.CERTAIN
    return Score.POSSIBLE if any(map(_is_call, sample)) else Score.NO


def _is_call(envelope: Json) -> bool:
    return bool(_request_body(envelope) or ("request" in envelope and _unlogged_request(envelope)))


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        refuse_if_newer(source, record, VERSION)
        with source.skipping_faults(record.line):
            if body := _request_body(record.value):
                yield read_call(source, record, body)
            elif body := _unlogged_request(record.value):
                if key := _broken_request_key(record.value):
                    source.skip(
                        record.line, f"“{key}” is cut short or invalid JSON, so only the reply was read"
                    )
                yield read_call(source, record, body)
            elif not record.embedded or count_messages(as_text(record.value)):
                keys = excerpt(", ".join(record.value)) or "none"
                raise RecordError(f"the record has no model request (its keys: {keys})")


def refuse_if_newer(source: Source, record: Record, version: int) -> None:
    if (as_count(record.value.get("ctxdbg")) or 0) > version:
        raise InputError(
            f"{source.path}:{record.line}: trace format {record.value['ctxdbg']} is too new",
            "Upgrade ctxdbg to read it.",
        )


def read_call(source: Source, record: Record, body: Json, start: History = EMPTY_HISTORY) -> Call:
    """Read one record. In a compact export, `start` has the messages that are on an earlier line."""
    envelope = record.value
    response, status = _response(envelope)
    exported = "ctxdbg" in envelope and (ORIGINAL in envelope or start is not EMPTY_HISTORY)
    call = read_exchange(
        source,
        record.line,
        body | {"messages": []} if exported else body,
        response,
        labels=_labels(envelope, body),
        url=envelope.get("url") or as_dict(envelope.get("request")).get("url"),
        status=status,
        error=envelope.get("error"),
        usage=envelope.get("usage"),
        timestamp=as_time(first(envelope, *TIME_KEYS)),
        latency_ms=as_number(first(envelope, "latency_ms", "duration_ms")),
    )
    if exported:
        call = restore_call(call, envelope, as_list(body.get("messages")), source.store, start)
    return _with_provenance(call, envelope) if envelope.keys() & {"unlogged", "rebuilt", "events"} else call


def _request_body(envelope: Json) -> Json | None:
    for key in _REQUEST_KEYS:
        inner = unwrap(envelope.get(key))
        for body in (inner, unwrap(as_dict(inner).get("body"))):
            if is_request(body):
                return body if body.get("model") else body | {"model": envelope.get("model")}  # type: ignore[no-any-return]
    arguments = as_dict(envelope.get("kwargs"))
    if isinstance(messages := unwrap(envelope.get("request")), list):
        arguments = arguments | {"messages": messages}
    body = arguments | without(envelope, *_NOT_SENT, "request")
    if isinstance(items := body.get("input"), list) and "instructions" not in body and _is_chat(items):
        body["messages"] = body.pop("input")
    return body if is_request(body) else None


def _unlogged_request(envelope: Json) -> Json | None:
    """Make an empty request for a record with only usage. Embeddings have no output, so they are skipped."""
    request, response = as_dict(unwrap(envelope.get("request"))), as_dict(unwrap(_response(envelope)[0]))
    usage = read_usage(first(response, "usage", "usageMetadata") or envelope.get("usage"))
    if usage.input is None or usage.output is None:
        return None
    return request | {"model": first(response | envelope | request, "model"), "messages": []}


def _broken_request_key(envelope: Json) -> str:
    """Loggers and spreadsheets cut long strings. A placeholder such as `[REDACTED]` is not damage."""
    for key in _REQUEST_KEYS:
        text = unwrap(envelope.get(key))
        if isinstance(text, str) and _OPENS_AN_OBJECT.match(text):
            return key
    return ""


def _is_chat(items: list[Any]) -> bool:
    return any(as_dict(item).keys() & {"tool_calls", "tool_call_id"} for item in items)


def _response(envelope: Json) -> tuple[Any, int | None]:
    logged = filter(None, map(envelope.get, RESPONSE_KEYS))
    response = envelope if "choices" in envelope else next(logged, None)
    if response is None and envelope.get("response") == "":
        response = ""
    http = as_dict(response)
    if "body" in http:
        return http["body"], as_count(first(http, "status_code", "status"))
    return response, as_count(first(envelope, "status_code", "status"))


def _labels(envelope: Json, body: Json) -> Labels:
    known = as_dict(body.get("metadata")) | as_dict(envelope.get("metadata"))
    known |= {key: value for key, value in envelope.items() if value is not None}
    return Labels(
        session=as_text(first(known, *_SESSION_KEYS, "session")),
        group=as_text(envelope.get("group")),
        run=as_text(first(envelope, "run_id", "runId")),
        user=as_text(first(envelope, "user_id", "userId", "user") or body.get("user")),
        agent=as_text(first(known, "agent", "agent_name", "agent_id")),
        parent_agent=as_text(first(known, "parent_agent", "parentAgent")),
        turn=as_count(known.get("turn")),
        step=as_text(known.get("step")),
        fields=short_values({key: value for key, value in known.items() if key not in _NO_LABELS}),
    )


def _with_provenance(call: Call, envelope: Json) -> Call:
    """Restore what an export recorded about the original log: its missing parts and its events."""
    missing = call.request.missing
    for name in as_list(envelope.get("unlogged")):
        missing |= UNLOGGED.get(as_text(name).lower(), Missing.NOTHING)
    recordable = (Event.COMPACTED, Event.TRIMMED, Event.BRANCHED)
    events = frozenset(event for event in recordable if event in as_list(envelope.get("events")))
    request = replace(call.request, missing=missing, rebuilt=envelope.get("rebuilt") is True)
    return replace(call, request=request, events=events)


FORMAT = Format(REQUEST_LOG, "a request log", score, read, sliceable=True, generic=True)
