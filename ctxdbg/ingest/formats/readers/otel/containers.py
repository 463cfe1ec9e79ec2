"""Finds spans and log records in OTLP, Tempo and Jaeger exports, and in plain dumps."""

import base64
from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxdbg.ingest.formats.spans.attributes import DEPLOYMENT
from ctxdbg.ingest.records import Record
from ctxdbg.support.text.json import (
    Json,
    as_dict,
    as_list,
    as_number,
    as_text,
    as_time,
    dicts,
    dig,
    first,
    unwrap,
)
from ctxdbg.support.text.regex import lazy_regex

_RESOURCES = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_LISTS = (
    *_RESOURCES,
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs"),
    *("spans", "logRecords", "log_records", "data"),
)
_SPAN_IDS = ("spanId", "span_id", "spanID")
_SCALARS = ("stringValue", "intValue", "doubleValue", "boolValue", "bytesValue")
_SCALARS_IN_SNAKE_CASE = ("string_value", "int_value", "double_value", "bool_value", "bytes_value")
_BASE64_TRACE_ID = lazy_regex("[A-Za-z0-9+/]{22}==")
_FAILED = ("2", "ERROR", "STATUS_CODE_ERROR", "StatusCode.ERROR")


class LogEvent(NamedTuple):
    """A span's event, or a log record that refers to a span."""

    name: str
    fields: Json
    trace: str = ""
    span: str = ""


class RawSpan(NamedTuple):
    line: int
    trace: str
    id: str
    parent: str
    name: str
    start: float | None
    end: float | None
    attributes: Json
    events: list[LogEvent]
    error: Json | None
    scope: str


def is_export(value: Json) -> bool:
    value = _unwrapped(value)
    resource = as_dict(dig(first(value, *_RESOURCES), 0))
    if resource.keys() & set(_LISTS) or "resourceSpans" in value:
        return True
    return any(is_bare(as_dict(dig(holder, "spans", 0))) for holder in (value, dig(value, "data", 0)))


def is_bare(value: Json) -> bool:
    """True for a single span or log record. False for a request log line that only mentions a span id."""
    if "request" in value or "span_attributes" in value:
        return False
    if "operationName" in value:
        return "spanID" in value
    return bool(_span_id(value)) and isinstance(unwrap(value.get("attributes")), dict | list)


def contents(record: Record, scope: str = "", deployment: Json | None = None) -> Iterator[RawSpan | LogEvent]:
    value = record.value
    if resource := _attributes(dig(value, "resource", "attributes")):
        deployment = {key: resource[key] for key in DEPLOYMENT if key in resource}
    library = first(value, "scope", "instrumentationLibrary", "instrumentation_scope")
    scope = as_text(dig(library, "name")) or scope
    if _span_id(value):
        is_log = "body" in value or value.keys() & {"event_name", "eventName", "observedTimeUnixNano"}
        yield _event(value) if is_log else _span(record, scope, deployment or {})
        return
    inner = _unwrapped(value)
    path = () if inner is value else ("result" if "result" in value else "trace",)
    for key in _LISTS:
        for child in record.children(*path, key):
            yield from contents(child, scope, deployment)


def _unwrapped(value: Json) -> Json:
    """Remove the wrapper that the query APIs of Tempo and Jaeger put around OTLP data."""
    return as_dict(value.get("result") if "result" in value else value.get("trace")) or value


def _span_id(value: Json) -> str:
    context = as_dict(value.get("context"))
    return as_text(first(value, *_SPAN_IDS, "context.span_id") or first(context, *_SPAN_IDS))


def _trace_id(value: Json) -> str:
    """Return the id in hex, as tracing backends show it."""
    names = ("traceId", "trace_id", "traceID", "context.trace_id")
    logged = as_text(first(value, *names) or first(as_dict(value.get("context")), *names))
    return base64.b64decode(logged).hex() if _BASE64_TRACE_ID.fullmatch(logged) else logged.removeprefix("0x")


def _span(record: Record, scope: str, deployment: Json) -> RawSpan:
    value = record.value
    attributes = _attributes(first(value, "attributes", "tags"))
    events = [_event(event) for event in dicts(first(value, "events", "span_events", "logs"))]
    parent = first(value, "parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanID")
    parent = parent or dig(value, "references", 0, "spanID") or dig(value, "parentSpanContext", "spanId")
    start = as_time(
        first(value, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
    )
    end = as_time(first(value, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
    if end is None and start and (microseconds := as_number(value.get("duration"))) is not None:
        end = start + microseconds / 1e6
    return RawSpan(
        line=record.line,
        trace=_trace_id(value),
        id=_span_id(value),
        parent=as_text(parent),
        name=as_text(first(value, "name", "operationName")),
        start=start,
        end=end,
        attributes=deployment | attributes,
        events=events,
        error=_error(value, attributes, events),
        scope=scope or as_text(attributes.get("otel.scope.name")),
    )


def _event(value: Json) -> LogEvent:
    fields = _attributes(first(value, "attributes", "fields")) | as_dict(unwrap(_decoded(value.get("body"))))
    name = first(value, "name", "event_name", "eventName") or first(fields, "event.name", "event")
    return LogEvent(as_text(name), fields, _trace_id(value), _span_id(value))


def _error(span: Json, attributes: Json, events: list[LogEvent]) -> Json | None:
    status = as_dict(span.get("status"))
    code = (
        first(status, "code", "status_code") or span.get("status_code") or attributes.get("otel.status_code")
    )
    if as_text(code) not in _FAILED and attributes.get("error") is not True:
        return None
    raised = next((event.fields for event in reversed(events) if event.name == "exception"), {})
    message = first(status, "message", "description") or attributes.get("otel.status_description")
    return {
        "message": raised.get("exception.message") or message or "the call failed",
        "type": attributes.get("error.type") or raised.get("exception.type"),
    }


def _attributes(raw: Any) -> Json:
    raw = unwrap(raw)
    if isinstance(raw, dict):
        return raw
    return {as_text(pair.get("key")): _decoded(pair.get("value")) for pair in dicts(raw)}


def _decoded(value: Any) -> Any:
    """Return the value inside an OTLP `AnyValue`. Return any other value unchanged."""
    if not isinstance(value, dict) or len(value) != 1:
        return value
    ((kind, inner),) = value.items()
    if kind in ("arrayValue", "array_value"):
        return [_decoded(item) for item in as_list(dig(inner, "values"))]
    if kind in ("kvlistValue", "kvlist_value"):
        return _attributes(dig(inner, "values"))
    return inner if kind in _SCALARS + _SCALARS_IN_SNAKE_CASE else value
