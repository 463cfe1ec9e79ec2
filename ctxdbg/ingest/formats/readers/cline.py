"""Reads Cline's sessions. They are Anthropic messages, and each answer has its usage."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.file import first_records
from ctxdbg.ingest.formats.injected import Harness, as_summary
from ctxdbg.ingest.formats.logged_messages import cut_middle, reply_of, usage_of
from ctxdbg.ingest.formats.transcript import coding_agent, list_items
from ctxdbg.model import Call, Event, Message, Reply
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig

_HARNESS = Harness("file_content|environment_details", typed_tags=("user_input", "task"))
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_COMPACTED = "source_message_count"
# Cline stores these texts whole, but sends only this many characters from their start and end.
_LONGEST_RESULT = 8_000
_LONGEST_FILE = 50_000
_READ_TOOLS = ("read", "read_files")


def score(sample: Sequence[Json]) -> Score:
    key_sets = ({"version", "agent", "sessionId", "messages"}, {_COMPACTED, "messages"})
    # A request log may have these keys too, but it is never a single record without a model.
    alone = len(sample) == 1 and "model" not in sample[0]
    return Score.CERTAIN if alone and any(sample[0].keys() >= keys for keys in key_sets) else Score.NO


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        if _COMPACTED in record.value:
            source.note("This is Cline's compaction file. Open the session's messages.json, which uses it.")
            continue
        transcript = coding_agent(source, record.value.get("sessionId"))
        transcript.set_prompt(record.value.get("system_prompt"))
        stored = list_items(source, record, "messages")
        entries = [entry for entry in stored if dig(entry.value, "metadata", "displayOnly") is not True]
        compaction = _compaction_beside(source)
        cut = as_count(compaction.get(_COMPACTED)) or len(entries)
        parts = (part for entry in entries for part in dicts(entry.value.get("content")))
        message = partial(_message, {as_text(part.get("id")): part.get("name") for part in parts})
        yield from read_conversation(transcript, entries[:cut], message, _reply)
        if entries[cut:]:
            transcript.restart(map(message, dicts(compaction.get("messages"))), Event.COMPACTED)
            yield from read_conversation(transcript, entries[cut:], message, _reply)


def _compaction_beside(source: Source) -> Json:
    name, suffix, _ = Path(source.path).name.rpartition(".messages.json")
    beside = source.file_beside(f"{name}.compaction.json") if suffix else None
    return next(first_records(beside), {}) if beside else {}


def _message(tool_names: dict[str, Any], entry: Json) -> Message:
    parts = [_as_sent(part, tool_names) for part in dicts(entry.get("content"))]
    message = read_message({"role": entry.get("role"), "content": parts or entry.get("content")})
    is_summary = dig(entry, "metadata", "kind") == "compaction_summary"
    return as_summary(message) if is_summary else _HARNESS.mark(message)


def _as_sent(part: Json, tool_names: dict[str, Any]) -> Json:
    if part.get("type") == "file":
        path, content = as_text(part.get("path")), _shortened(as_text(part.get("content")), _LONGEST_FILE)
        return {"type": "text", "text": f'<file_content path="{path}">\n{content}\n</file_content>'}
    if part.get("type") == "tool_result":
        is_read = tool_names.get(as_text(part.get("tool_use_id")), part.get("name")) in _READ_TOOLS
        limit = _LONGEST_FILE if is_read else _LONGEST_RESULT
        return part | {"content": _shortened(part.get("content"), limit)}
    return part


def _shortened(value: Any, limit: int) -> Any:
    """Shorten each string in a result, as Cline does."""
    if isinstance(value, str):
        return cut_middle(value, limit, f"\n\n...[truncated {len(value) - limit} chars]...\n\n")
    if isinstance(value, list):
        return [_shortened(item, limit) for item in value]
    if isinstance(value, dict) and value.get("type") != "image":
        return {key: _shortened(item, limit) for key, item in value.items()}
    return value


def _reply(entry: Json) -> Reply:
    return reply_of(dig(entry, "modelInfo", "id"), usage_of(*map(as_dict(entry.get("metrics")).get, _COUNTS)))


FORMAT = Format("cline", "a Cline session", score, read)
