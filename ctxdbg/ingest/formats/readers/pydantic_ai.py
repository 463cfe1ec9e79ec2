"""Reads the output of pydantic-ai's `all_messages_json()`: requests and responses, each a list of parts."""

from collections.abc import Iterator, Sequence
from typing import Any

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block
from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import as_summary
from ctxdbg.ingest.formats.logged_messages import (
    make_answer,
    make_injected,
    make_message,
    make_result,
    reply_of,
    usage_of,
)
from ctxdbg.ingest.formats.transcript import RunNames, Transcript
from ctxdbg.model import Block, Call, Event, Message, Missing, Reply, Role
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, as_time, dicts, dig, dumps, first


def _is_request(record: Json) -> bool:
    return record.get("kind") == "request" and bool(dig(record, "parts", 0, "part_kind"))


def read(source: Source) -> Iterator[Call]:
    transcript = Transcript(source, RunNames(source).next(), missing=Missing.TOOLS)
    seen: set[str] = set()  # A program may save all the messages again after each run.
    for record in source.records:
        entry, parts = record.value, dicts(record.value.get("parts"))
        with source.skipping_faults(record.line):
            time = as_time(entry.get("timestamp") or dig(parts, -1, "timestamp"))
            if time and (text := dumps(entry)) in seen:
                continue
            seen.add(text if time else "")
            if entry.get("kind") != "response":
                transcript.set_prompt(entry.get("instructions"))
                transcript.add(*map(_sent, parts), time=time)
                continue
            answer = make_answer(block for part in parts for block in _blocks(part))
            yield transcript.answer(record.line, [answer], _reply(entry), time)
            if any(part.get("part_kind") == "compaction" for part in parts):
                transcript.restart([answer], Event.COMPACTED)


def _sent(part: Json) -> Message:
    kind, content = part.get("part_kind"), part.get("content")
    if kind == "system-prompt":
        return make_message(Role.SYSTEM, content)
    if kind == "user-prompt":
        return make_message(Role.USER, list(map(_user_content, as_list(content))) or content)
    if not part.get("tool_name"):
        return make_injected(as_text(content))
    failed = kind == "retry-prompt" or part.get("outcome") in ("failed", "denied")
    return make_result(content, part.get("tool_call_id"), part["tool_name"], failed=failed)


def _user_content(item: Any) -> Any:
    if not isinstance(item, dict):
        return item
    if location := first(item, "url", "data"):
        is_image = as_text(item.get("media_type") or item.get("kind")).startswith("image")
        return {"type": "image" if is_image else "file", "data": location}
    return as_text(item.get("content"))


def _blocks(part: Json) -> Sequence[Block]:
    name, call_id, content = part.get("tool_name"), part.get("tool_call_id"), part.get("content")
    match part.get("part_kind"):
        case "tool-call" | "builtin-tool-call" as kind:
            return [call_block(name, part.get("args"), call_id, server_side=kind != "tool-call")]
        case "builtin-tool-return":
            return [block._replace(server_side=True) for block in make_result(content, call_id, name).blocks]
        case "thinking":
            return [reasoning_block("thinking", content, part.get("signature"))]
        case "compaction":
            return as_summary(make_message(Role.ASSISTANT, content)).blocks
    return read_content(_user_content(content), Role.ASSISTANT)


def _reply(response: Json) -> Reply:
    usage = as_dict(response.get("usage"))
    sent = first(usage, "input_tokens", "request_tokens")
    output = first(usage, "output_tokens", "response_tokens")
    return reply_of(
        response.get("model_name"),
        usage_of(sent, output, usage.get("cache_read_tokens"), usage.get("cache_write_tokens")),
        response.get("finish_reason"),
        response_id=first(response, "provider_response_id", "vendor_id"),
    )


FORMAT = Format("pydantic-ai", "pydantic-ai's messages", score_if_any(Score.CERTAIN, _is_request), read)
