"""Amp's threads: Anthropic's messages, but for tool results."""

from collections.abc import Iterator, Sequence

from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.logged_messages import reply_of, usage_of
from ctxdbg.ingest.formats.transcript import coding_agent, members
from ctxdbg.model import Call, Message, Reply
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig, first

_COUNTS = ("totalInputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def score(sample: Sequence[Json]) -> Score:
    threads = (record for record in sample if record.keys() >= {"v", "messages"})
    return Score.CERTAIN if any(as_text(one.get("id")).startswith("T-") for one in threads) else Score.NO


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        transcript = coding_agent(source, record.value.get("id"))
        entries = list(members(source, record, "messages"))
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


FORMAT = Format("amp", "an Amp thread", score, read)
