"""Reads the messages of OpenCode 2. Each is one typed row, and an answer contains its tool results."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block
from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.dialects.usage import sum_counts
from ctxdbg.ingest.formats.injected import as_summary
from ctxdbg.ingest.formats.logged_messages import (
    make_answer,
    make_injected,
    make_message,
    make_result,
    reply_of,
    usage_plus_cache,
    was_refused,
)
from ctxdbg.ingest.formats.readers.opencode.version1 import TEXT_FILES
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import Transcript, with_extra_usage
from ctxdbg.ingest.records import Record
from ctxdbg.model import Block, Call, Compaction, Event, Message, Missing, Pass, Role, Usage
from ctxdbg.support.text.json import Json, as_dict, as_text, as_time, dicts, dig, first

_IGNORED = KnownTypes("agent-switched model-switched location-switched idle compaction")


def read_session(transcript: Transcript, records: Iterable[Record]) -> list[Call]:
    calls: list[Call] = []
    extra_usage = []
    for record in records:
        row = record.value
        with transcript.source.skipping_faults(record.line):
            calls += _follow(transcript, row, record.line)
            if row["type"] == "compaction" and row.get("tokens"):
                extra_usage.append((record.line, Pass(_usage(row), as_text(dig(row, "model", "id")))))
    return with_extra_usage(calls, extra_usage)


def _follow(transcript: Transcript, row: Json, line: int) -> Iterator[Call]:
    transcript.add(time=as_time(dig(row, "time", "created")))
    match row["type"]:
        case "assistant":
            yield from _answer(transcript, row, line)
        case "user":
            attached = [skill.get("text") for skill in dicts(row.get("skills"))]
            attached += map(_attached_file, dicts(row.get("files")))
            blocks = make_message(Role.USER, row.get("text")).blocks + make_injected(attached).blocks
            transcript.add(Message(Role.USER, blocks))
        case "synthetic" | "skill":
            transcript.add(make_injected(row.get("text")))
        case "shell":
            run = f"Shell command: {as_text(row.get('command'))}\n\n{as_text(dig(row, 'output', 'output'))}"
            transcript.add(make_injected(run))
        case "system":
            transcript.add(make_message(Role.SYSTEM, row.get("text")))
        case "compaction" if row.get("status") in (None, "completed"):
            summary = as_summary(make_message(Role.USER, [row.get("summary"), row.get("recent")]))
            transcript.restart([summary], Event.COMPACTED)
            transcript.compaction = Compaction(row.get("reason") != "manual")
            transcript.missing &= ~Missing.HISTORY
            # The provider did the compaction, and only it can read the result.
            if row.get("providerContext"):
                transcript.missing |= Missing.HISTORY
        case kind:
            _IGNORED.check(transcript.source, line, kind, row)


def _answer(transcript: Transcript, row: Json, line: int) -> Iterator[Call]:
    parts = dicts(row.get("content"))
    message, before = make_answer(block for part in parts for block in _blocks(part)), transcript.history
    error = None if dig(row, "error", "type") == "aborted" else row.get("error")
    reply = reply_of(dig(row, "model", "id"), _usage(row), row.get("finish"), error=error)
    if message.blocks or reply.usage.input or was_refused(reply):
        ended = as_time(first(as_dict(row.get("time")), "streamed", "completed"))
        yield transcript.answer(line, [message], reply, ended)
    if not message.blocks:
        transcript.history = before
    transcript.add(*(_result(part) for part in parts if part.get("type") == "tool"))


def _blocks(part: Json) -> list[Block]:
    if part.get("type") == "tool":
        return [call_block(part.get("name"), dig(part, "state", "input"), part.get("id"))]
    if part.get("type") == "reasoning":
        return [reasoning_block("reasoning", part.get("text"), dig(part, "state", "signature"))]
    return read_content(part, Role.ASSISTANT)


def _result(part: Json) -> Message:
    state = as_dict(part.get("state"))
    content = [item if item.get("type") == "text" else _media(item) for item in dicts(state.get("content"))]
    if failed := state.get("status") != "completed":
        error = dig(state, "error", "message") or "Tool execution interrupted"
        content.insert(0, {"type": "text", "text": error})
    return make_result(content or state.get("structured"), part.get("id"), part.get("name"), failed=failed)


def _attached_file(file: Json) -> Any:
    if file.get("mime") not in TEXT_FILES:
        return _media(file)
    try:
        return base64.b64decode(as_text(file.get("data"))).decode(errors="replace")
    except ValueError:
        raise RecordError("an attached file is not valid base64") from None


def _media(file: Json) -> Json:
    is_image = as_text(file.get("mime")).startswith("image/")
    return {"type": "image" if is_image else "file", "data": first(file, "data", "uri")}


def _usage(row: Json) -> Usage:
    tokens, cache = as_dict(row.get("tokens")), as_dict(dig(row, "tokens", "cache"))
    output = sum_counts(tokens.get("output"), tokens.get("reasoning"))
    return usage_plus_cache(tokens.get("input"), output, cache.get("read"), cache.get("write"))
