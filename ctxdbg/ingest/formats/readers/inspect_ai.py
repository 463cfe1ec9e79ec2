"""Reads Inspect AI's logs, as JSON or as `.eval` archives. Each sample is a session."""

from collections.abc import Iterator
from typing import Any

from ctxdbg.ingest.dialects.usage import chat_usage, sum_counts
from ctxdbg.ingest.formats.base import Format, Score, Source, read_exchange, score_if_any
from ctxdbg.ingest.formats.transcript import list_items
from ctxdbg.ingest.records import Record, containers
from ctxdbg.ingest.records.containers import MEMBERS, parse_object
from ctxdbg.model import MAIN, Call, Labels, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_list, as_text, as_time, dicts, dig

_ATTACHMENT = "attachment://"


def _is_eval_log(record: Json) -> bool:
    names = as_list(record.get(MEMBERS))
    is_archive = "header.json" in names or "_journal/start.json" in names
    return is_archive or record.keys() >= {"eval", "plan", "version"}


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        for sample in _archived(source) if MEMBERS in record.value else list_items(source, record, "samples"):
            with source.skipping_faults(sample.line):
                yield from _calls(source, sample)


def _archived(source: Source) -> Iterator[Record]:
    """Yield the samples in an archive. A member's number is used as its line number."""
    for number, (_, content) in enumerate(containers.zip_members(source.path, "samples/"), start=1):
        with source.skipping_faults(number):
            yield from [Record(parse_object(content), number)] if content else []


def _calls(source: Source, sample: Record) -> Iterator[Call]:
    attachments, epoch = as_dict(sample.value.get("attachments")), as_count(sample.value.get("epoch")) or 1
    pool = dicts(dig(sample.value, "events_data", "messages") or sample.value.get("message_pool"))
    pool = [_message(_resolved(message, attachments)) for message in pool]
    name = f"sample-{as_text(sample.value.get('id'))}" + (f".{epoch}" if epoch > 1 else "")
    for record, labels in _model_events(sample, Labels(group=name, agent=MAIN)):
        event = record.value
        if event.get("cache") == "read" or event.get("pending"):  # Nothing was sent, or no answer arrived.
            continue
        messages = [_message(message) for message in dicts(_resolved(event.get("input"), attachments))]
        for span in as_list(event.get("input_refs")):
            messages += pool[as_count(dig(span, 0)) or 0 : as_count(dig(span, 1)) or 0]
        request = {
            "model": event.get("model"),
            "messages": messages,
            "tools": _resolved(event.get("tools"), attachments),
            "max_tokens": dig(event, "config", "max_tokens"),
        }
        response = _response(as_dict(_resolved(event.get("output"), attachments)))
        start, end = as_time(event.get("timestamp")), as_time(event.get("completed"))
        yield read_exchange(
            source,
            record.line,
            request,
            response,
            labels=labels,
            error=event.get("error"),
            timestamp=start,
            latency_ms=(end - start) * 1000 if start and end else None,
        )


def _model_events(holder: Record, labels: Labels) -> Iterator[tuple[Record, Labels]]:
    """Yield each model event with its labels. Scorers, and agents that run as tools, get separate threads."""
    spans: dict[str, tuple[Labels, bool]] = {}
    for record in holder.children("events"):
        event = record.value
        above, in_tool = spans.get(as_text(event.get("parent_id") or event.get("span_id")), (labels, False))
        name = as_text(event.get("name") or event.get("function"))
        child = replace(above, agent=name, parent_agent=above.agent)
        match event.get("event"), event.get("type"):
            case "span_begin", kind:
                is_separate = kind == "scorer" or (kind == "agent" and in_tool)
                inner = replace(child, parent_agent="") if kind == "scorer" else child
                in_tool = in_tool or kind in ("tool", "handoff")
                spans[as_text(event.get("id"))] = (inner if is_separate else above, in_tool)
            case "step", "scorer":  # Older logs have steps instead of spans, and nest their events.
                labels = replace(child, parent_agent="")
            case "model", _:
                yield record, above
            case "tool" | "subtask", _ if event.get("events"):
                yield from _model_events(record, child)


def _resolved(value: Any, attachments: Json) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value


def _message(logged: Json) -> Json:
    calls = [
        {"id": call.get("id"), "name": call.get("function"), "arguments": call.get("arguments")}
        for call in dicts(logged.get("tool_calls"))
    ]
    # Redacted reasoning is the provider's encrypted text.
    parts = [
        part | {"reasoning": "", "signature": part.get("reasoning")} if part.get("redacted") else part
        for part in dicts(logged.get("content"))
    ]
    error = dig(logged, "error", "message")
    return {
        "role": logged.get("role"),
        "content": error or parts or logged.get("content") or "",
        "tool_calls": calls,
        "tool_call_id": logged.get("tool_call_id"),
        "is_error": bool(error),
    }


def _response(output: Json) -> Json:
    usage = as_dict(output.get("usage"))
    cache = (usage.get("input_tokens_cache_read"), usage.get("input_tokens_cache_write"))
    # `input_tokens` includes the cache only for some providers and versions. The total shows which.
    input_tokens = sum_counts(usage.get("input_tokens"), *cache)
    if input_tokens + sum_counts(usage.get("output_tokens")) > sum_counts(usage.get("total_tokens")) > 0:
        input_tokens = sum_counts(usage.get("input_tokens"))
    choices = list(map(_choice, dicts(output.get("choices"))[:1]))
    counts = chat_usage(input_tokens, usage.get("output_tokens"), *cache)
    return {"model": output.get("model"), "choices": choices, "usage": counts}


def _choice(choice: Json) -> Json:
    stop = choice.get("stop_reason")
    reason = {"model_length": "model_context_window_exceeded", "unknown": None}.get(as_text(stop), stop)
    return {"message": _message(as_dict(choice.get("message"))), "finish_reason": reason}


FORMAT = Format("inspect-ai", "an Inspect AI log", score_if_any(Score.CERTAIN, _is_eval_log), read)
