"""Reads Qwen Code's chats. They have Claude Code's tree of records, with Gemini's messages inside."""

from collections.abc import Iterator

from ctxdbg.ingest.dialects import read_message, read_usage
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import Harness, as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import reply_of
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import Branches, Transcript, coding_agent, text_of
from ctxdbg.model import Api, Call, Event, Message
from ctxdbg.support.text.json import Json, as_count, as_text, as_time, dicts, dig

_HARNESS = Harness("system-reminder")
_IGNORED = KnownTypes("system")  # These are never sent, except the history after a compression.
_CHAIN = {"uuid", "parentUuid", "sessionId"}


def _is_chat_record(record: Json) -> bool:
    return record.keys() >= _CHAIN and bool(dig(record, "message", "parts"))


def read(source: Source) -> Iterator[Call]:
    trees: dict[tuple[str, str], Branches] = {}
    for record in source.records:
        entry = record.value
        with source.skipping_faults(record.line):
            agent = as_text(entry.get("agentId") or "subagent") if entry.get("isSidechain") else ""
            if (key := (as_text(entry.get("sessionId")), agent)) not in trees:
                trees[key] = Branches(coding_agent(source, *key, api=Api.GEMINI))
            tree = trees[key]
            tree.go_to(entry, "parentUuid")
            yield from _follow(tree.transcript, entry, record.line)
            tree.mark(entry.get("uuid"))


def _follow(transcript: Transcript, entry: Json, line: int) -> Iterator[Call]:
    time = as_time(entry.get("timestamp"))
    if compressed := dicts(dig(entry, "systemPayload", "compressedHistory")):
        transcript.restart(_after_compression(list(map(read_message, compressed))), Event.COMPACTED)
    elif entry.get("subtype") == "realtime_message":  # The model does not see a voice conversation.
        return
    elif entry.get("type") == "assistant":
        transcript.window = as_count(entry.get("contextWindowSize"))
        reply = reply_of(entry.get("model"), read_usage(entry.get("usageMetadata")))
        yield transcript.answer(line, [read_message(entry.get("message") or {"role": "model"})], reply, time)
    elif entry.get("type") != "system" and "message" in entry:
        message = read_message(entry["message"])
        by_harness = entry.get("subtype") in ("notification", "cron", "goal_runtime")
        by_harness |= entry.get("provenance") not in (None, "real_user", "tool_result")
        transcript.add(as_injected(message) if by_harness else _HARNESS.mark(message), time=time)
    else:
        _IGNORED.check(transcript.source, line, entry.get("type"), entry)


def _after_compression(messages: list[Message]) -> list[Message]:
    at = next((at for at, message in enumerate(messages) if "<state_snapshot>" in text_of(message)), 0)
    marked = list(map(_HARNESS.mark, messages))
    marked[at] = as_summary(messages[at])
    return marked


FORMAT = Format("qwen-code", "a Qwen Code chat", score_if_any(Score.CERTAIN, _is_chat_record), read)
