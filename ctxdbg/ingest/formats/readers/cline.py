"""Cline's sessions: Anthropic's messages, with each answer's usage beside it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.file import first_records
from ctxdbg.ingest.formats.injected import Harness, as_summary
from ctxdbg.ingest.formats.logged_messages import reply_of, usage_of
from ctxdbg.ingest.formats.transcript import coding_agent, members
from ctxdbg.model import Call, Event, Message, Reply
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig

_HARNESS = Harness("file_content|environment_details", typed_tags=("user_input", "task"))
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_COMPACTED = "source_message_count"


def score(sample: Sequence[Json]) -> Score:
    ours = ({"version", "agent", "sessionId", "messages"}, {_COMPACTED, "messages"})
    # A request log may have these keys too, but not one record alone, with no model.
    alone = len(sample) == 1 and "model" not in sample[0]
    return Score.CERTAIN if alone and any(sample[0].keys() >= keys for keys in ours) else Score.NO


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        if _COMPACTED in record.value:
            source.note("This is a compaction of Cline's. It is read with the session's messages.json.")
            continue
        transcript = coding_agent(source, record.value.get("sessionId"))
        transcript.instruct(record.value.get("system_prompt"))
        entries = list(members(source, record, "messages"))
        compaction = _compaction_beside(source)
        cut = as_count(compaction.get(_COMPACTED)) or len(entries)
        yield from read_conversation(transcript, entries[:cut], _message, _reply)
        if entries[cut:]:
            transcript.restart(map(_message, dicts(compaction.get("messages"))), Event.COMPACTED)
            yield from read_conversation(transcript, entries[cut:], _message, _reply)


def _compaction_beside(source: Source) -> Json:
    name, suffix, _ = Path(source.path).name.rpartition(".messages.json")
    beside = source.file_beside(f"{name}.compaction.json") if suffix else None
    return next(first_records(beside), {}) if beside else {}


def _message(entry: Json) -> Message:
    parts = [
        _file_as_text(part) if part.get("type") == "file" else part for part in dicts(entry.get("content"))
    ]
    message = read_message({"role": entry.get("role"), "content": parts or entry.get("content")})
    is_summary = dig(entry, "metadata", "kind") == "compaction_summary"
    return as_summary(message) if is_summary else _HARNESS.mark(message)


def _file_as_text(part: Json) -> Json:
    text = (
        f'<file_content path="{as_text(part.get("path"))}">\n{as_text(part.get("content"))}\n</file_content>'
    )
    return {"type": "text", "text": text}


def _reply(entry: Json) -> Reply:
    return reply_of(dig(entry, "modelInfo", "id"), usage_of(*map(as_dict(entry.get("metrics")).get, _COUNTS)))


FORMAT = Format("cline", "a Cline session", score, read)
