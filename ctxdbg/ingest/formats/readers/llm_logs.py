"""Reads the output of `llm logs --json`. A row has only one turn, so we rebuild the history."""

from collections.abc import Iterator

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source, read_exchange, score_if_any
from ctxdbg.ingest.records import Record
from ctxdbg.model import Api, Call, Labels, Message, Role, Snapshot, replace
from ctxdbg.support.text.json import Json, as_dict, as_number, as_text, as_time, dicts, first, unwrap

_ROW_KEYS = frozenset({"prompt", "system", "response", "model", "conversation_id"})


def _is_row(record: Json) -> bool:
    return record.keys() >= _ROW_KEYS and record.keys().isdisjoint({"request", "messages"})


def read(source: Source) -> Iterator[Call]:
    source.note("The history has only the exported turns. To export all: llm logs -n 0 --json --expand")
    contexts: dict[str, Snapshot] = {}
    for record in sorted(source.records, key=lambda record: as_time(record.value.get("datetime_utc")) or 0):
        with source.skipping_faults(record.line):
            call = _read_row(source, record)
            conversation = call.labels.session or call.labels.group
            before, added = contexts.get(conversation, Snapshot()), call.request.snapshot
            history = source.store.extend(before.history, added.history)
            snapshot = Snapshot(added.tools, added.instructions or before.instructions, history)
            answer = [Message(Role.ASSISTANT, call.reply.blocks)] if call.reply.blocks else []
            contexts[conversation] = snapshot._replace(history=source.store.extend(history, answer))
            yield replace(call, request=replace(call.request, snapshot=snapshot, api=Api.CHAT, rebuilt=True))


def _read_row(source: Source, record: Record) -> Call:
    row = record.value
    if not row.keys() & {"prompt", "response"}:
        raise RecordError("the row has no prompt and no response")
    messages = [
        {"role": "tool", "tool_call_id": result.get("tool_call_id"), "content": result.get("output")}
        for result in dicts(row.get("tool_results"))
    ]
    if content := [
        *filter(None, [_with_fragments(row, "prompt")]),
        *map(_attachment, dicts(row.get("attachments"))),
    ]:
        messages.append({"role": "user", "content": content})
    request = as_dict(row.get("options_json")) | {
        "model": row.get("model"),
        "system": _with_fragments(row, "system"),
        "tools": row.get("tools"),
        "messages": messages,
    }
    calls = [call | {"id": call.get("tool_call_id")} for call in dicts(row.get("tool_calls"))]
    session = as_text(row.get("conversation_id"))
    return read_exchange(
        source,
        record.line,
        request,
        {"content": row.get("response"), "tool_calls": calls, "model": row.get("resolved_model")},
        labels=Labels(
            session=session, group="" if session else as_text(row.get("id")) or f"line {record.line}"
        ),
        usage=_usage(row),
        timestamp=as_time(row.get("datetime_utc")),
        latency_ms=as_number(row.get("duration_ms")),
    )


def _usage(row: Json) -> Json | None:
    """Each plug-in of llm puts the rest of its provider's usage into `token_details`."""
    details = as_dict(unwrap(row.get("token_details")))
    counts = {key: row.get(key) for key in ("input_tokens", "output_tokens")}
    if not details.keys().isdisjoint(("cache_read_input_tokens", "cache_creation_input_tokens")):
        return details | counts
    input_details = as_dict(first(details, "prompt_tokens_details", "input_tokens_details"))
    read = input_details.get("cached_tokens", details.get("cachedContentTokenCount"))
    written = input_details.get("cache_write_tokens")
    return chat_usage(counts["input_tokens"], counts["output_tokens"], read, written)


def _with_fragments(row: Json, key: str) -> str:
    """Return the text with its fragments in front. Newer versions of llm have already added them."""
    text = as_text(row.get(key))
    fragments = [as_text(fragment.get("content")) for fragment in dicts(row.get(f"{key}_fragments"))]
    if not fragments or text.startswith(fragments[0].strip().removesuffix("...")):
        return text
    return ("\n\n" if key == "system" else "\n").join(filter(None, [*fragments, text]))


def _attachment(attachment: Json) -> Json:
    kind = "image" if as_text(attachment.get("type")).startswith("image") else "file"
    return {"type": kind, "file_id": first(attachment, "id", "url", "path")}


FORMAT = Format("llm-logs", "the output of llm logs", score_if_any(Score.LIKELY, _is_row), read)
