"""pi's sessions: a tree of entries."""

from collections.abc import Iterator, Sequence

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block
from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.branches import Branches
from ctxdbg.ingest.formats.injected import as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import answered, reply_of, returned, said, usage_beside_cache
from ctxdbg.ingest.formats.transcript import coding_agent
from ctxdbg.model import Block, Call, Event, Message, Reply, Role
from ctxdbg.support.text.json import Json, as_dict, as_text, as_time, dicts

_NOT_RESENT = ("error", "aborted")


def score(sample: Sequence[Json]) -> Score:
    header = sample[0] if sample else {}
    return Score.CERTAIN if header.get("type") == "session" and header.keys() >= {"id", "cwd"} else Score.NO


def read(source: Source) -> Iterator[Call]:
    tree = Branches(coding_agent(source, ""))
    added: dict[str, tuple[str, list[Message]]] = {}
    for record in source.records:
        entry, transcript = record.value, tree.transcript
        with source.skipping_faults(record.line):
            if entry.get("type") == "session":
                tree, added = Branches(coding_agent(source, entry.get("id"))), {}
                continue
            tree.go_to(entry, "parentId")
            message, time = as_dict(entry.get("message")), as_time(entry.get("timestamp"))
            messages = _messages(message or entry)
            if entry.get("type") == "compaction":
                summary = as_summary(said(Role.USER, entry.get("summary")))
                transcript.restart([summary, *_kept(entry, added)], Event.COMPACTED)
            elif message.get("role") == "assistant":
                reply, before = _reply(message), transcript.history
                if reply.usage.input or reply.stop_reason not in _NOT_RESENT:
                    yield transcript.answer(record.line, messages, reply, time)
                if reply.stop_reason in _NOT_RESENT:
                    transcript.history, messages = before, []
            else:
                transcript.add(*messages, time=time)
            identity = as_text(entry.get("id") or len(added) + 1)  # version 1 has only positions
            added[identity] = as_text(entry.get("parentId", len(added))), messages
            tree.mark(entry.get("id"))


def _kept(compaction: Json, added: dict[str, tuple[str, list[Message]]]) -> list[Message]:
    first_kept = as_text(compaction.get("firstKeptEntryId") or compaction.get("firstKeptEntryIndex"))
    at = as_text(compaction.get("parentId", len(added)))
    path: dict[str, list[Message]] = {}
    while at in added and at not in path and first_kept not in path:
        path[at], at = added[at][1], added[at][0]
    return [message for step in reversed(path.values()) for message in step] if first_kept in path else []


def _messages(logged: Json) -> list[Message]:
    content = logged.get("content")
    match logged.get("role") or logged.get("type"):
        case "user":
            return [said(Role.USER, content)]
        case "assistant":
            return [answered(block for part in dicts(content) for block in _blocks(part))]
        case "toolResult":
            failed = logged.get("isError") is True
            return [returned(content, logged.get("toolCallId"), logged.get("toolName"), failed=failed)]
        case "bashExecution" if not logged.get("excludeFromContext"):
            run = f"Ran `{as_text(logged.get('command'))}`\n{as_text(logged.get('output'))}"
            return [as_injected(said(Role.USER, run))]
        case "custom_message" | "branch_summary" | "custom" | "hookMessage" if content or "summary" in logged:
            return [as_injected(said(Role.USER, content or logged["summary"]))]
    return []


def _blocks(part: Json) -> list[Block]:
    if part.get("type") == "toolCall":
        return [call_block(part.get("name"), part.get("arguments"), part.get("id"))]
    if part.get("type") == "thinking":
        return [reasoning_block("thinking", part.get("thinking"), part.get("thinkingSignature"))]
    return read_content(part, Role.ASSISTANT)


def _reply(message: Json) -> Reply:
    usage = usage_beside_cache(
        *map(as_dict(message.get("usage")).get, ("input", "output", "cacheRead", "cacheWrite"))
    )
    return reply_of(
        message.get("model"),
        usage,
        message.get("stopReason"),
        identity=message.get("responseId"),
        error=message.get("errorMessage"),
    )


FORMAT = Format("pi", "a pi session", score, read)
