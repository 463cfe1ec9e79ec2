"""Reads LangChain's model calls as callbacks log them: in Braintrust spans, or as bare input and output."""

from collections.abc import Sequence

from ctxdbg.ingest.dialects.langchain import is_message
from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.spans import LoggedCall, Span, attach_call, calls_of, labels_of
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json, as_dict, as_text, as_time, dig, first

_COUNTS = ("prompt_tokens", "completion_tokens", "prompt_cached_tokens", "prompt_cache_creation_tokens")


def score(sample: Sequence[Json]) -> Score:
    spans = (as_dict(dig(record, "events", 0)) | record for record in sample)
    if any("span_attributes" in span and "span_id" in span for span in spans):
        return Score.CERTAIN
    return Score.LIKELY if any(map(_is_callback, sample)) else Score.NO


def read(source: Source) -> list[Call]:
    rows = (row for record in source.records for row in list(record.children("events")) or [record])
    return calls_of(source, source.read_each(rows, _span))


def _is_callback(record: Json) -> bool:
    """A chat model's callback receives a list of lists of messages."""
    return is_message(as_dict(dig(first(record, "input", "messages"), 0, 0)))


def _span(source: Source, record: Record) -> Span:
    row = record.value
    metadata, metrics = as_dict(row.get("metadata")), as_dict(row.get("metrics"))
    kind = dig(row, "span_attributes", "type")
    span = Span(
        line=record.line,
        trace=as_text(row.get("root_span_id")),
        id=as_text(row.get("span_id")),
        parent=as_text(dig(row, "span_parents", 0)),
        start=as_time(metrics.get("start") or first(row, "created", "timestamp")),
        end=as_time(metrics.get("end")),
        labels=labels_of(row | metadata | as_dict(metadata.get("metadata"))),
        delegates=kind == "tool",
        remedy="Export the spans with their input and output.",
    )
    if kind == "llm" or (kind is None and _is_callback(row)):
        settings = metadata | as_dict(first(row | metadata, "invocation_params"))
        logged = LoggedCall(
            input=first(row, "input", "messages"),
            output=_output(row),
            model=as_text(first(settings, "model", "model_name") or row.get("model")),
            settings=settings,
            usage=chat_usage(*map(metrics.get, _COUNTS)),
            error=row.get("error"),
        )
        attach_call(source, span, logged)
    return span


def _output(row: Json) -> object:
    output = first(row, "output", "response")
    # Braintrust's OpenAI wrapper logs only the choices.
    return {"choices": output} if dig(output, 0, "message") else output


FORMAT = Format("langchain", "LangChain calls", score, read)
