"""Reads LangSmith runs: as a list, nested under `child_runs`, or as the SDK uploads them."""

from collections.abc import Iterator

from ctxdbg.ingest.dialects.langchain import plain_usage
from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.spans import LoggedCall, Span, attach_call, calls_of, labels_of
from ctxdbg.ingest.formats.spans.retrieval import documents_of
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json, as_dict, as_text, as_time, dig, unwrap

_REMEDY = "Unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS, and export the runs with their inputs."


def _has_runs(record: Json) -> bool:
    runs = (record, dig(record, "post", 0), dig(record, "runs", 0))
    return any(dig(run, "run_type") and run.keys() & {"inputs", "dotted_order"} for run in runs)


def read(source: Source) -> list[Call]:
    return calls_of(source, source.read_each(_runs(source.records), _span))


def _runs(records: Iterator[Record]) -> Iterator[Record]:
    uploaded: dict[str, Record] = {}  # A run is posted when it starts, and patched when it ends.
    for record in records:
        for part in (*record.children("post"), *record.children("patch")):
            known = uploaded.get(key := as_text(part.value.get("id")), part)
            update = {name: value for name, value in part.value.items() if value}
            uploaded[key] = Record(known.value | update, known.line)
        waiting = [record] if "run_type" in record.value else list(record.children("runs"))
        while waiting:
            yield (run := waiting.pop())
            waiting += run.children("child_runs")
    yield from uploaded.values()


def _span(source: Source, record: Record) -> Span:
    run = record.value
    kind = as_text(run.get("run_type")).lower()
    extra = as_dict(unwrap(run.get("extra")))
    metadata = as_dict(extra.get("metadata") or unwrap(run.get("metadata")))
    outputs = as_dict(unwrap(run.get("outputs")))
    span = Span(
        line=record.line,
        trace=as_text(run.get("trace_id")),
        id=as_text(run.get("id")),
        parent=as_text(run.get("parent_run_id")),
        start=as_time(run.get("start_time")),
        end=as_time(run.get("end_time")),
        labels=labels_of(metadata),  # Don't use the run's `session_id`: that is its project.
        delegates=kind == "tool",
        documents=documents_of(outputs) if kind == "retriever" else (),
        remedy=_REMEDY,
    )
    if kind == "llm":
        logged = LoggedCall(
            input=run.get("inputs"),
            output=outputs["output"] if outputs.keys() == {"output"} else outputs,
            model=as_text(metadata.get("ls_model_name") or dig(extra, "invocation_params", "model")),
            settings=as_dict(extra.get("invocation_params")),
            usage=plain_usage(outputs.get("usage_metadata") or metadata.get("usage_metadata"))
            or chat_usage(run.get("prompt_tokens"), run.get("completion_tokens")),
            error=run.get("error"),
        )
        if logged.usage and "usage_metadata" in outputs:
            logged.output = {key: value for key, value in outputs.items() if key != "usage_metadata"}
        attach_call(source, span, logged)
    return span


FORMAT = Format("langsmith", "LangSmith runs", score_if_any(Score.CERTAIN, _has_runs), read)
