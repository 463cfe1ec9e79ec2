"""Reads OpenTelemetry spans, from any export format and with any of the attribute conventions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.readers.otel import containers, events
from ctxdbg.ingest.formats.readers.otel.containers import LogEvent, RawSpan
from ctxdbg.ingest.formats.spans import Span, attach_call, calls_of
from ctxdbg.ingest.formats.spans.attributes import documents_in, kind_of, labels_in, logged_in, remedy_for
from ctxdbg.ingest.formats.spans.span import SpanDetail
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json


def score(sample: Sequence[Json]) -> Score:
    if any(map(containers.is_export, sample)):
        return Score.CERTAIN
    return Score.LIKELY if any(map(containers.is_bare, sample)) else Score.NO


def read(source: Source) -> list[Call]:
    spans = list(_spans(source))
    if not any(span.call for span in spans):
        source.note("No span describes a model call. Instrument the model's client, or use ctxdbg record.")
    return calls_of(source, spans)


def _spans(source: Source) -> Iterator[Span]:
    logs: defaultdict[tuple[str, str], list[LogEvent]] = defaultdict(list)
    waiting: list[RawSpan] = []  # Their messages may be in log records, anywhere in the file.
    for record in source.records:
        with source.skipping_faults(record.line):
            for item in containers.contents(record):
                if isinstance(item, LogEvent):
                    logs[item.trace, item.span].append(item)
                elif (span := _span(source, item, [])).call and span.detail is SpanDetail.NONE:
                    waiting.append(item)
                else:
                    yield span
    for raw in waiting:
        with source.skipping_faults(raw.line):
            yield _span(source, raw, logs[raw.trace, raw.id])


def _span(source: Source, raw: RawSpan, logs: list[LogEvent]) -> Span:
    attributes, kind = raw.attributes, kind_of(raw.attributes)
    span = Span(raw.line, raw.trace, raw.id, raw.parent, raw.start, raw.end)
    span.labels = labels_in(attributes, raw.name if kind == "agent" else "")
    span.delegates = kind in ("agent", "tool")
    if kind == "retriever":
        span.documents = documents_in(attributes)
    elif kind == "llm":
        logged = logged_in(events.as_attributes([*raw.events, *logs]) | attributes)
        logged.error = raw.error
        span.remedy = remedy_for(attributes, raw.scope)
        attach_call(source, span, logged)
    return span


FORMAT = Format("otel", "OpenTelemetry spans", score, read)
