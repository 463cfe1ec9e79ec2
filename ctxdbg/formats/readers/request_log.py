"""ctxdbg's own trace format, and the many hand-written logs that are nearly it.

A record is a bare request body, or an envelope around one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ctxdbg.dialects import is_request
from ctxdbg.errors import InputError, RecordError
from ctxdbg.formats.base import Format, Score, Source, read_exchange
from ctxdbg.formats.export import ORIGINAL, UNLOGGED, VERSION, restored
from ctxdbg.model import Call, Event, Labels, Missing
from ctxdbg.records import Record
from ctxdbg.text.display import excerpt
from ctxdbg.text.json import Json, as_count, as_dict, as_list, as_number, as_text, as_time, first, unwrap

_REQUEST_KEYS = ("request", "body", "request_body", "input", "payload", "kwargs", "params", "req")
_RESPONSE_KEYS = ("response", "response_sse", "output", "response_body", "completion", "resp")
_SESSION_KEYS = ("session_id", "conversation_id", "thread_id", "sessionId", "conversationId", "threadId")
_TIME_KEYS = ("timestamp", "ts", "time", "start_time", "created_at", "created")
# What a dump with the request's fields at its top level holds beside them.
_NOT_SENT = {*_RESPONSE_KEYS, *_SESSION_KEYS, *_TIME_KEYS, "choices", "usage", "kwargs", "error", "turn"}


def score(sample: Sequence[Json]) -> Score:
    if any("ctxdbg" in record for record in sample):
        return Score.CERTAIN
    return Score.POSSIBLE if any(_request_body(record) for record in sample) else Score.NO


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        if (as_count(record.value.get("ctxdbg")) or 0) > VERSION:
            raise InputError(
                f"{source.path}:{record.line}: trace format {record.value['ctxdbg']} is too new",
                "Upgrade ctxdbg to read it.",
            )
        with source.skipping_faults(record.line):
            yield _call(source, record)


def _call(source: Source, record: Record) -> Call:
    envelope = record.value
    body = _request_body(envelope)
    if body is None:
        raise RecordError(f"no model request in it (its keys: {excerpt(', '.join(envelope)) or 'none'})")
    response, status = _response(envelope)
    exported = "ctxdbg" in envelope and ORIGINAL in envelope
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
        timestamp=as_time(first(envelope, *_TIME_KEYS)),
        latency_ms=as_number(first(envelope, "latency_ms", "duration_ms")),
    )
    if exported:
        call = restored(call, envelope, as_list(body.get("messages")), source.store)
    return _with_provenance(call, envelope) if envelope.keys() & {"unlogged", "rebuilt", "events"} else call


def _request_body(envelope: Json) -> Json | None:
    for key in _REQUEST_KEYS:
        inner = unwrap(envelope.get(key))
        for body in (inner, unwrap(as_dict(inner).get("body"))):
            if is_request(body):
                return body if body.get("model") else body | {"model": envelope.get("model")}  # type: ignore[no-any-return]
    beside = as_dict(envelope.get("kwargs"))
    if isinstance(messages := unwrap(envelope.get("request")), list):
        beside = beside | {"messages": messages}
    body = beside | {
        key: value for key, value in envelope.items() if key not in _NOT_SENT and key != "request"
    }
    if isinstance(items := body.get("input"), list) and "instructions" not in body and _is_chat(items):
        body["messages"] = body.pop("input")
    return body if is_request(body) else None


def _is_chat(items: list[Any]) -> bool:
    return any(as_dict(item).keys() & {"tool_calls", "tool_call_id"} for item in items)


def _response(envelope: Json) -> tuple[Any, int | None]:
    response = (
        envelope if "choices" in envelope else next(filter(None, map(envelope.get, _RESPONSE_KEYS)), None)
    )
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
    )


def _with_provenance(call: Call, envelope: Json) -> Call:
    """Restore what an exported call knew in its first format: what that log lacked, and what it recorded."""
    missing = call.request.missing
    for name in as_list(envelope.get("unlogged")):
        missing |= UNLOGGED.get(as_text(name).lower(), Missing.NOTHING)
    recordable = (Event.COMPACTED, Event.TRIMMED, Event.BRANCHED)
    events = frozenset(event for event in recordable if event in as_list(envelope.get("events")))
    request = replace(call.request, missing=missing, rebuilt=envelope.get("rebuilt") is True)
    return replace(call, request=request, events=events)


FORMAT = Format("request-log", "a request log", score, read, sliceable=True)
