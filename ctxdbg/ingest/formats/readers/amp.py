"""Reads Amp's threads. They are Anthropic messages, except for the tool results."""

from collections.abc import Iterator

from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.logged_messages import reply_of, usage_of
from ctxdbg.ingest.formats.transcript import coding_agent, list_items
from ctxdbg.model import Call, Message, Reply
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig, first

_COUNTS = ("totalInputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def _is_thread(record: Json) -> bool:
    return record.keys() >= {"v", "messages"} and as_text(record.get("id")).startswith("T-")


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        transcript = coding_agent(source, record.value.get("id"))
        entries = list(list_items(source, record, "messages"))
        windows = (as_count(dig(entry.value, "usage", "maxInputTokens")) for entry in entries)
        transcript.window = max(filter(None, windows), default=None)
        yield from read_conversation(transcript, entries, _message, _reply)


def _message(entry: Json) -> Message:
    parts = [_result(part) if "run" in part else part for part in dicts(entry.get("content"))]
    return read_message({"role": entry.get("role"), "content": parts or entry.get("content")})


def _result(part: Json) -> Json:
    run = as_dict(part["run"])
    return {
        "type": "tool_result",
        "tool_use_id": part.get("toolUseID"),
        "content": first(run, "result", "error", "reason", "status"),
        "is_error": run.get("status") != "done",
    }


def _reply(entry: Json) -> Reply:
    usage = as_dict(entry.get("usage"))
    return reply_of(usage.get("model"), usage_of(*map(usage.get, _COUNTS)), dig(entry, "state", "stopReason"))


FORMAT = Format("amp", "an Amp thread", score_if_any(Score.CERTAIN, _is_thread), read)
