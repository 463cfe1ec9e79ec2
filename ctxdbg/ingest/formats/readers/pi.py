"""Reads pi's sessions, which are a tree of entries. OpenClaw writes the same format."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxdbg.ingest.dialects import read_tools
from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block
from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.formats.base import Format, Score, Source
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
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, Branches, coding_agent, with_extra_usage
from ctxdbg.model import Block, Call, Event, Message, Missing, Pass, Reply, Role, Usage, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, as_time, dicts, dig

_KNOWN = KnownTypes(
    "user assistant toolResult bashExecution custom custom_message hookMessage branch_summary "
    "usage model_change thinking_level_change label session_info"
)
_NOT_RESENT = ("error", "aborted")
_OPENCLAW_COPIES = ("delivery-mirror", "gateway-injected")
"""OpenClaw logs a message that it delivered to a chat as an answer from one of these models."""


def score(sample: Sequence[Json]) -> Score:
    header = sample[0] if sample else {}
    return Score.CERTAIN if header.get("type") == "session" and header.keys() >= {"id", "cwd"} else Score.NO


def read(source: Source) -> list[Call]:
    session = _Session(source, "")
    calls: list[Call] = []
    extra_usage = []
    for record in source.records:
        entry = record.value
        logged = as_dict(entry.get("message")) or entry
        with source.skipping_faults(record.line):
            if entry.get("type") == "session":
                session = _Session(source, as_text(entry.get("id")))
                continue
            calls += session.add(entry, logged, record.line)
            if logged.get("role") != "assistant" and logged.get("usage"):
                extra_usage.append((record.line, Pass(_usage(logged), as_text(logged.get("model")))))
    return with_extra_usage(calls, extra_usage)


class _Prompt(NamedTuple):
    """The system prompt and the tools. Each system message changes them."""

    texts: tuple[str, ...] = ()
    sections: Json = {}  # noqa: RUF012 - never changed in place
    tools: tuple[Block, ...] = ()

    def changed_by(self, message: Json) -> "_Prompt":
        texts = (block.text for block in read_content(message.get("content"), Role.SYSTEM))
        added = read_tools(message.get("toolsAdded"))
        gone = {as_text(tool.get("name")) for tool in dicts(message.get("toolsRemoved"))}
        gone |= {tool.name for tool in added}
        return _Prompt(
            (*self.texts, *texts),
            self.sections | as_dict(message.get("sections")),
            (*(tool for tool in self.tools if tool.name not in gone), *added),
        )

    def text(self) -> str:
        return "\n\n".join(map(as_text, filter(None, (*self.texts, *self.sections.values()))))


class _Node(NamedTuple):
    parent: str
    logged: Json
    messages: list[Message]
    prompt: _Prompt | None


class _Session:
    def __init__(self, source: Source, entry_id: str) -> None:
        self._transcript = coding_agent(source, entry_id)
        self._tree = Branches(self._transcript)
        self._nodes: dict[str, _Node] = {}
        self._prompt: _Prompt | None = None

    def add(self, entry: Json, logged: Json, line: int) -> Iterator[Call]:
        transcript, time = self._transcript, as_time(entry.get("timestamp"))
        entry_id = as_text(entry.get("id") or len(self._nodes) + 1)  # Version 1 has no ids.
        parent = as_text(entry.get("parentId", len(self._nodes)))
        self._tree.go_to(entry, "parentId")
        prompt = self._nodes[parent].prompt if parent in self._nodes else self._prompt
        kind, messages = _kind(logged), _messages(logged)
        if kind == "system":
            prompt = (prompt or _Prompt()).changed_by(logged)
        elif kind == "compaction" and logged.get("systemMessage"):
            prompt = _Prompt().changed_by(as_dict(logged["systemMessage"]))
        self._use(prompt)
        if kind == "assistant" and logged.get("model") not in _OPENCLAW_COPIES:
            reply, before = _reply(logged), transcript.history
            if messages or reply.usage.input or was_refused(reply):
                yield transcript.answer(line, [_answer(logged)], reply, time)
            if not messages:
                transcript.history = before
        else:
            transcript.add(*messages, time=time)
        self._nodes[entry_id] = _Node(parent, logged, messages, prompt)
        if kind in ("compaction", "context_edit"):
            event = Event.COMPACTED if kind == "compaction" else Event.TRIMMED
            transcript.restart(self._context_after(entry_id), event)
        elif kind != "system":
            _KNOWN.check(transcript.source, line, kind, entry)
        self._tree.mark(entry.get("id"))

    def _use(self, prompt: _Prompt | None) -> None:
        if prompt is self._prompt:
            return
        transcript, self._prompt = self._transcript, prompt
        transcript.instructions, transcript.missing = (), Missing.NOTHING if prompt else PROMPT_AND_TOOLS
        transcript.tools = transcript.source.store.blocks(prompt.tools if prompt else ())
        transcript.set_prompt(prompt and prompt.text())

    def _context_after(self, entry_id: str) -> list[Message]:
        """Rebuild the history by walking back along the branch, to the first entry that a compaction kept."""
        path: dict[str, _Node] = {}
        summary: list[Message] = []
        first_kept, after_summary = None, 0
        while entry_id in self._nodes and entry_id not in path and first_kept not in path:
            node = path[entry_id] = self._nodes[entry_id]
            if first_kept is None and _kind(node.logged) == "compaction":
                summary = [as_summary(make_message(Role.USER, node.logged.get("summary")))]
                logged = node.logged
                first_kept = as_text(logged.get("firstKeptEntryId") or logged.get("firstKeptEntryIndex"))
                after_summary = len(path)
            entry_id = node.parent
        # If the first kept entry is not on the branch, the compaction kept nothing.
        length = len(path) if first_kept is None or first_kept in path else after_summary
        kept = list(path.items())[:length][::-1]
        edits = {
            as_text(node.logged.get("targetId")): node.logged.get("replacement")
            for _, node in kept
            if _kind(node.logged) == "context_edit"
        }
        messages: list[Message] = []
        for entry_id, node in kept:
            if entry_id not in edits:
                messages += node.messages
            elif edits[entry_id] is not None:
                messages += _messages(node.logged | {"content": dig(edits[entry_id], "content")})
        return summary + messages


def _kind(logged: Json) -> str:
    return as_text(logged.get("role") or logged.get("type"))


def _messages(logged: Json) -> list[Message]:
    """Return what an entry adds to later requests."""
    content = logged.get("content")
    match _kind(logged):
        case "user":
            return [make_message(Role.USER, content)]
        case "assistant" if logged.get("stopReason") not in _NOT_RESENT:
            return [] if logged.get("model") in _OPENCLAW_COPIES else [_answer(logged)]
        case "toolResult":
            failed = logged.get("isError") is True
            return [make_result(content, logged.get("toolCallId"), logged.get("toolName"), failed=failed)]
        case "bashExecution" if not logged.get("excludeFromContext"):
            run = f"Ran `{as_text(logged.get('command'))}`\n{as_text(logged.get('output'))}"
            return [make_injected(run)]
        case "custom_message" | "branch_summary" | "custom" | "hookMessage" if content or "summary" in logged:
            return [make_injected(content or logged["summary"])]
    return []


def _answer(message: Json) -> Message:
    content = message.get("content")
    if not isinstance(content, list):
        return make_message(Role.ASSISTANT, content)
    return make_answer(block for part in dicts(content) for block in _blocks(part))


def _blocks(part: Json) -> list[Block]:
    if part.get("type") == "toolCall":
        return [call_block(part.get("name"), part.get("arguments"), part.get("id"))]
    if part.get("type") == "thinking":
        return [reasoning_block("thinking", part.get("thinking"), part.get("thinkingSignature"))]
    return read_content(part, Role.ASSISTANT)


def _usage(logged: Json) -> Usage:
    counts = as_dict(logged.get("usage"))
    usage = usage_plus_cache(*map(counts.get, ("input", "output", "cacheRead", "cacheWrite")))
    return replace(usage, cache_write_1h=as_count(counts.get("cacheWrite1h")))


def _reply(message: Json) -> Reply:
    return reply_of(
        message.get("model"),
        _usage(message),
        message.get("stopReason"),
        response_id=message.get("responseId"),
        error=message.get("errorMessage"),
    )


FORMAT = Format("pi", "a pi session", score, read)
