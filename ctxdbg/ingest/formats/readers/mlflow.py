"""Reads MLflow's traces. They are spans in which every attribute is a string of JSON."""

from collections.abc import Iterator

from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.readers.otel.containers import RawSpan, contents
from ctxdbg.ingest.formats.spans import LoggedCall, Span, attach_call, calls_of, labels_of
from ctxdbg.model import Call, replace
from ctxdbg.support.text.json import Json, as_dict, as_text, dig, first, json_or_text

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _is_trace(record: Json) -> bool:
    return bool(dig(record, "data", "spans", 0, "attributes", "mlflow.spanType"))


def read(source: Source) -> list[Call]:
    spans = list(_spans(source))
    if not any(span.call for span in spans):
        source.note("No span is a model call. Turn on MLflow's autolog for the model's client.")
    return calls_of(source, spans)


def _spans(source: Source) -> Iterator[Span]:
    for trace in source.records:
        metadata = as_dict(first(as_dict(trace.value.get("info")), "trace_metadata", "request_metadata"))
        for record in trace.children("data", "spans"):
            with source.skipping_faults(record.line):
                spans = (item for item in contents(record) if isinstance(item, RawSpan))
                yield from (_span(source, raw, metadata) for raw in spans)


def _span(source: Source, raw: RawSpan, metadata: Json) -> Span:
    known = {
        name.removeprefix("mlflow."): json_or_text(value) if isinstance(value, str) else value
        for name, value in raw.attributes.items()
    }
    kind, labels = known.get("spanType"), labels_of(known.get("metadata"))
    span = Span(raw.line, raw.trace, raw.id, raw.parent, raw.start, raw.end)
    span.delegates = kind in ("AGENT", "TOOL")
    span.labels = replace(
        labels,
        session=as_text(metadata.get("mlflow.trace.session")) or labels.session,
        user=as_text(metadata.get("mlflow.trace.user")) or labels.user,
        # The root span is named after the run, not an agent.
        agent=raw.name if kind == "AGENT" and raw.parent else labels.agent,
    )
    if kind in ("CHAT_MODEL", "LLM"):
        inputs = known.get("spanInputs")
        logged = LoggedCall(
            inputs,
            known.get("spanOutputs"),
            as_text(known.get("llm.model") or dig(known, "invocation_params", "model") or known.get("model")),
            as_dict(known.get("invocation_params")),
            known.get("chat.tools"),
            usage=chat_usage(*map(as_dict(known.get("chat.tokenUsage")).get, _COUNTS)),
            error=raw.error,
        )
        attach_call(source, span, logged)
    return span


FORMAT = Format("mlflow", "an MLflow trace", score_if_any(Score.CERTAIN, _is_trace), read)
