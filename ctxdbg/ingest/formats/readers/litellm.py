"""Reads LiteLLM's standard logging payloads, and the spend logs of its proxy."""

from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.spans import LoggedCall, Span, attach_call, calls_of, labels_of
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, replace
from ctxdbg.support.text.json import Json, as_dict, as_text, as_time, dig, first, unwrap
from ctxdbg.support.text.regex import lazy_regex

_OTHER_CALLS = lazy_regex("embed|image|speech|transcription|moderation|rerank|mcp|file|batch|search")
_REMEDY = (
    "In LiteLLM, set turn_off_message_logging to false (spend logs: store_prompts_in_spend_logs to true)."
)


def _is_payload(record: Json) -> bool:
    return "request" not in record and _payload(record).keys() >= {"call_type", "startTime"}


def read(source: Source) -> list[Call]:
    return calls_of(source, source.read_each(filter(_is_generation, source.records), _span))


def _payload(record: Json) -> Json:
    return as_dict(record.get("standard_logging_object")) or record


def _is_generation(record: Record) -> bool:
    return not _OTHER_CALLS.search(as_text(_payload(record.value).get("call_type")))


def _span(source: Source, record: Record) -> Span:
    payload = _payload(record.value)
    metadata = as_dict(unwrap(payload.get("metadata")))
    labels = labels_of(metadata | as_dict(metadata.get("requester_metadata")))
    span = Span(
        line=record.line,
        # LiteLLM generates both ids for each request unless the client sends them, so neither is a session.
        trace=as_text(first(payload, "trace_id", "session_id")),
        start=as_time(payload.get("startTime")),
        end=as_time(payload.get("endTime")),
        labels=replace(labels, user=as_text(payload.get("end_user")) or labels.user),
        remedy=_REMEDY,
    )
    settings = as_dict(payload.get("model_parameters"))
    logged = LoggedCall(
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
    attach_call(source, span, logged)
    return span


FORMAT = Format("litellm", "a LiteLLM log", score_if_any(Score.CERTAIN, _is_payload), read)
