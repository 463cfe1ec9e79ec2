"""Reads Langfuse traces: a download from the UI, an API response, or exported observations."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.spans import LoggedCall, Span, attach_call, calls_of, labels_of
from ctxdbg.ingest.formats.spans.attributes import labels_in, logged_in
from ctxdbg.ingest.formats.spans.retrieval import documents_of
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, as_time, dig, first, unwrap

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EMBEDDING")
_TRACE_KEYS = {"traceId", "trace_id", "parentObservationId"}
_REMEDY = (
    "Export the observations with their input and output, and check that the application "
    "sets neither capture_input=False nor a mask function."
)


def _has_observations(record: Json) -> bool:
    nested = (dig(holder, "observations", 0) for holder in (record, record.get("trace")))
    return any(map(_is_observation, (record, dig(record, "data", 0), *nested)))


def read(source: Source) -> list[Call]:
    return calls_of(source, _spans(source))


def _is_observation(value: Any) -> bool:
    return dig(value, "type") in _TYPES and not _TRACE_KEYS.isdisjoint(value)


def _spans(source: Source) -> Iterator[Span]:
    for record in source.records:
        trace = as_dict(record.value.get("trace")) or record.value
        yield from source.read_each(_observations(record), partial(_span, trace=trace))


def _observations(record: Record) -> list[Record]:
    if "type" in record.value:
        return [record]
    places = (("observations",), ("trace", "observations"), ("data",))
    return next(filter(None, (list(record.children(*keys)) for keys in places)), [])


def _span(source: Source, record: Record, trace: Json) -> Span:
    observation = record.value
    kind = observation.get("type")
    metadata = as_dict(unwrap(observation.get("metadata")))
    attributes = as_dict(unwrap(metadata.get("attributes")))  # Only OTel spans have these.
    agent_span = as_text(observation.get("name")) if kind == "AGENT" else ""
    labels = labels_in({"metadata": metadata} | attributes, agent_span)
    # Take only the ids. The trace's metadata comes from whichever observation wrote it last.
    known = labels_of({key: value for key, value in (trace | observation).items() if value})
    span = Span(
        line=record.line,
        trace=as_text(first(observation, "traceId", "trace_id") or trace.get("id")),
        id=as_text(observation.get("id")),
        parent=as_text(first(observation, "parentObservationId", "parent_observation_id")),
        start=as_time(first(observation, "startTime", "start_time")),
        end=as_time(first(observation, "endTime", "end_time")),
        labels=replace(labels, session=known.session or labels.session, user=known.user or labels.user),
        delegates=kind in ("AGENT", "TOOL"),
        documents=documents_of(observation.get("output")) if kind == "RETRIEVER" else (),
        remedy=_REMEDY,
    )
    model = as_text(first(observation, "model", "providedModelName", "provided_model_name"))
    if kind == "GENERATION" and "embed" not in model:
        attach_call(source, span, _logged(observation, model, metadata, attributes))
    return span


def _logged(observation: Json, model: str, metadata: Json, attributes: Json) -> LoggedCall:
    content = {f"{side}.value": observation[side] for side in ("input", "output") if observation.get(side)}
    logged = logged_in(attributes | content)
    logged.model = logged.model or model
    parameters = as_dict(unwrap(first(observation, "modelParameters", "model_parameters")))
    logged.settings = parameters | logged.settings
    logged.tools = logged.tools or metadata.get("tools")
    logged.usage = _usage(observation) or logged.usage
    if observation.get("level") == "ERROR":
        logged.error = first(observation, "statusMessage", "status_message") or "the call failed"
    return logged


def _usage(observation: Json) -> Json | None:
    """Langfuse splits the input into counts that add up. The cache counts' names differ by framework."""
    details = as_dict(unwrap(first(observation, "usageDetails", "usage_details", "usage")))
    counts = {
        name.lower(): count for name, value in details.items() if (count := as_count(value)) is not None
    }
    cache = {name: count for name, count in counts.items() if "cache" in name}
    written = next((name for name in cache if "creation" in name or "write" in name), "")
    read = next((name for name in cache if "read" in name or "cached" in name), "")
    inputs = sum(count for name, count in counts.items() if name.startswith("input"))
    return chat_usage(
        first(observation, "inputUsage") or inputs or observation.get("promptTokens"),
        first(observation, "outputUsage") or counts.get("output") or observation.get("completionTokens"),
        cache.get(read),
        cache.get(written),
    )


FORMAT = Format("langfuse", "a Langfuse trace", score_if_any(Score.CERTAIN, _has_observations), read)
