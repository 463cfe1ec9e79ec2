"""LiteLLM's standard logging payloads, and the proxy's spend logs."""

from collections.abc import Iterator, Sequence

from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.spans import Logged, Span, calls_of, labels_of, log_call
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, replace
from ctxdbg.support.text.json import Json, as_dict, as_text, as_time, dig, first, unwrap
from ctxdbg.support.text.regex import lazy_regex

_OTHER_CALLS = lazy_regex("embed|image|speech|transcription|moderation|rerank|mcp|file|batch|search")
_REMEDY = (
    "In LiteLLM, set turn_off_message_logging to false (spend logs: store_prompts_in_spend_logs to true)."
)


def score(sample: Sequence[Json]) -> Score:
    payloads = (_payload(record) for record in sample if "request" not in record)
    found = any("call_type" in payload and "startTime" in payload for payload in payloads)
    return Score.CERTAIN if found else Score.NO


def read(source: Source) -> list[Call]:
    return calls_of(source, _spans(source))


def _payload(record: Json) -> Json:
    return as_dict(record.get("standard_logging_object")) or record


def _spans(source: Source) -> Iterator[Span]:
    for record in source.records:
        call_type = as_text(_payload(record.value).get("call_type"))
        if not _OTHER_CALLS.search(call_type):
            with source.skipping_faults(record.line):
                yield _span(source, record)


def _span(source: Source, record: Record) -> Span:
    payload = _payload(record.value)
    metadata = as_dict(unwrap(payload.get("metadata")))
    labels = labels_of(metadata | as_dict(metadata.get("requester_metadata")))
    span = Span(
        line=record.line,
        # Both are made up for each request unless the client sends one, so neither is a sure session.
        trace=as_text(first(payload, "trace_id", "session_id")),
        start=as_time(payload.get("startTime")),
        end=as_time(payload.get("endTime")),
        labels=replace(labels, user=as_text(payload.get("end_user")) or labels.user),
        remedy=_REMEDY,
    )
    settings = as_dict(payload.get("model_parameters"))
    logged = Logged(
        input=unwrap(payload.get("messages")) or payload.get("proxy_server_request"),
        output=payload.get("response"),
        model=as_text(payload.get("model")),
        settings=settings,
        instructions=settings.get("system"),
        usage=chat_usage(payload.get("prompt_tokens"), payload.get("completion_tokens")),
    )
    if payload.get("status") == "failure":
        logged.error = {
            "message": dig(payload, "error_information", "error_message")
            or payload.get("error_str")
            or "the call failed",
            "type": dig(payload, "error_information", "error_class"),
            "status_code": dig(payload, "error_information", "error_code"),
        }
    log_call(source, span, logged)
    return span


FORMAT = Format("litellm", "a LiteLLM log", score, read)
