"""Reads Gemini CLI's chats: either one JSON document, or JSON Lines of changes to the list of messages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import read_message, read_usage
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.injected import Harness, as_injected, as_summary
from ctxdbg.ingest.formats.transcript import (
    PROMPT_AND_TOOLS,
    RunNames,
    Transcript,
    as_failed,
    list_items,
    read_choice,
    text_of,
)
from ctxdbg.ingest.records import Record
from ctxdbg.model import (
    EMPTY_HISTORY,
    MAIN,
    Api,
    Call,
    Client,
    Event,
    History,
    Kind,
    Labels,
    Message,
    Partition,
    Reply,
    Role,
    Usage,
    replace,
)
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, as_time, dicts, dig

_HARNESS = Harness(
    tags="session_context|hook_context|loaded_context",
    openings=(
        "This is the Gemini CLI. We are setting up",
        "Here is the user's editor context",
        "Here is a summary of changes in the user's editor",
        "System: Please continue.",
    ),
)
_TYPES = ("user", "gemini", "info", "warning", "error")
_REFERENCED_FILES = "--- Content from referenced files ---"
_USAGE_KEYS = {
    "input": "promptTokenCount",
    "output": "candidatesTokenCount",
    "cached": "cachedContentTokenCount",
    "thoughts": "thoughtsTokenCount",
    "tool": "toolUsePromptTokenCount",
}


def score(sample: Sequence[Json]) -> Score:
    if any(record.keys() >= {"sessionId", "projectHash"} for record in sample):
        return Score.CERTAIN
    has_answer = any(record.get("type") == "gemini" and "tokens" in record for record in sample)
    return Score.LIKELY if has_answer else Score.NO


def read(source: Source) -> Iterator[Call]:
    chat = _Chat(source, RunNames(source).next())
    for record in source.records:
        with source.skipping_faults(record.line):
            if "projectHash" not in record.value:
                chat.apply(record)
                continue
            labels = _labels(record.value, Path(source.path))
            if labels.agent == MAIN:
                finder = partial(_subagent_files, Path(source.path), labels.session)
                source.companions += source.find_files(finder)
            if labels != chat.transcript.labels:
                yield from chat.calls.values()
                chat = _Chat(source, labels)
            for entry in list_items(source, record, "messages"):
                with source.skipping_faults(entry.line):
                    chat.apply(entry)
    yield from chat.calls.values()


def _labels(header: Json, path: Path) -> Labels:
    """Read a chat's labels. A sub-agent's chat is in a folder that is named after its parent's session."""
    session, folder = as_text(header.get("sessionId")), path.absolute().parent
    if header.get("kind") == "subagent" and folder.parent.name == "chats":
        return Labels(folder.name, agent=f"agent-{session[:8]}", parent_agent=MAIN)
    return Labels(session, agent=MAIN)


def _subagent_files(path: Path, session: str) -> list[Path]:
    folder = path.absolute().parent
    if folder.name != "chats" or not re.fullmatch(r"[\w-]{1,100}", session):
        return []
    return sorted((path.parent / session).glob("*.json*"))


class _Entry(NamedTuple):
    logged: Json
    messages: list[Message]
    before: History


class _Chat:
    def __init__(self, source: Source, labels: Labels) -> None:
        self.transcript = Transcript(source, labels, Api.GEMINI, PROMPT_AND_TOOLS, client=Client.OTHER)
        self.calls: dict[str, Call] = {}
        self._entries: dict[str, _Entry] = {}
        self._last_sent = EMPTY_HISTORY

    def apply(self, record: Record) -> None:
        change = record.value
        if "$rewindTo" in change:
            if self._drop_from(as_text(change["$rewindTo"])):
                self.transcript.events |= {Event.BRANCHED}
        elif dig(change, "$set", "messages") is not None:
            self._replace_all(list_items(self.transcript.source, record, "$set", "messages"))
        elif "$patch" in change:
            self._patch(as_dict(change["$patch"]))
        elif "type" in change:
            self._write(record)
        elif "$set" not in change:
            raise RecordError("the record is not a message or a change to the chat")

    def _write(self, record: Record) -> None:
        """Add or replace a message. The CLI writes a message again when its usage or tool calls arrive."""
        raw, transcript = record.value, self.transcript
        entry_id, messages = _entry_id(record), _messages(raw)
        later = self._drop_from(entry_id)[1:]
        if _is_answer(raw):
            self._last_sent = transcript.history
            time = as_time(raw.get("timestamp"))
            blocks = transcript.source.store.blocks(messages[0].blocks)
            reply = Reply(blocks, _usage(as_dict(raw.get("tokens"))), model=as_text(raw.get("model")))
            known = self.calls.get(entry_id)
            call = replace(known, reply=reply) if known else transcript.call(record.line, reply, time)
            self.calls[entry_id] = call
        self._append(entry_id, raw, messages)
        for part in (raw, *dicts(raw.get("toolCalls"))):
            transcript.add(time=as_time(part.get("timestamp")))
        for later_id, entry in later:
            self._append(later_id, entry.logged, entry.messages)

    def _patch(self, patch: Json) -> None:
        """Edit, remove and reorder messages. The history before the first affected message is unchanged."""
        changes = [patch, *dicts(patch.get("updates"))]
        updates = {as_text(update.get("id")): update for update in changes}
        removed = set(map(as_text, as_list(patch.get("removeIds")))) & self._entries.keys()
        order = {as_text(entry_id): at for at, entry_id in enumerate(as_list(patch.get("orderIds")))}
        edited = {
            entry_id: _updated(self._entries[entry_id], update)
            for entry_id, update in updates.items()
            if entry_id in self._entries
        }
        tail: list[tuple[str, _Entry]] = []
        for entry_id in (*edited, *removed, *order):
            tail += reversed(self._drop_from(entry_id))
        tail.reverse()
        for entry_id, entry in sorted(tail, key=lambda item: order.get(item[0], -1)):
            if entry_id not in removed:
                logged, messages, _ = edited.get(entry_id, entry)
                self._append(entry_id, logged, messages)
        if removed and _summaries(self.transcript.history) - _summaries(self._last_sent):
            self.transcript.events |= {Event.COMPACTED}

    def _append(self, entry_id: str, logged: Json, messages: list[Message]) -> None:
        before = self.transcript.history
        self._entries[entry_id] = _Entry(logged, messages, before)
        # The JSON Lines format repeats tool results in a separate user message.
        given = {block.call_id for block in before.last.blocks if block.role is Role.TOOL}
        for message in messages:
            if message is messages[0]:
                fresh = (
                    new for new in message.blocks if new.role is not Role.TOOL or new.call_id not in given
                )
                message = message._replace(blocks=tuple(fresh))
            if message.blocks:
                self.transcript.add(message)

    def _drop_from(self, entry_id: str) -> list[tuple[str, _Entry]]:
        dropped = []
        while entry_id in self._entries:
            dropped.append(self._entries.popitem())
            self.transcript.history = dropped[-1][1].before
        return dropped[::-1]

    def _replace_all(self, records: Iterable[Record]) -> None:
        transcript, old = self.transcript, self.transcript.history
        self._entries, transcript.history = {}, EMPTY_HISTORY
        for position, record in enumerate(records):
            with transcript.source.skipping_faults(record.line):
                self._append(_entry_id(record, position), record.value, _messages(record.value))
        shared = transcript.history.shared_length(old)
        if _summaries(transcript.history) - _summaries(old):
            transcript.events |= {Event.COMPACTED}
        elif shared == len(transcript.history) < len(old):
            transcript.events |= {Event.BRANCHED}


def _is_answer(raw: Json) -> bool:
    """True if a model wrote the message. The CLI also writes `gemini` messages, but they name no model."""
    made_by_cli = isinstance(raw.get("content"), list) and not (raw.get("model") or raw.get("tokens"))
    return read_choice(raw, "type", _TYPES) == "gemini" and not made_by_cli


def _updated(entry: _Entry, update: Json) -> _Entry:
    changes = {as_text(call.get("id")): call for call in dicts(update.get("toolCalls"))}
    calls = [call | changes.get(as_text(call.get("id")), {}) for call in dicts(entry.logged.get("toolCalls"))]
    content = update.get("content", entry.logged.get("content"))
    logged = entry.logged | {"content": content, "toolCalls": calls}
    return entry._replace(logged=logged, messages=_messages(logged))


def _entry_id(record: Record, position: int = 0) -> str:
    return as_text(record.value.get("id")) or as_text([record.line, position, record.value])


def _messages(raw: Json) -> list[Message]:
    """Return what an entry adds to the history. Its thoughts are only for display, and are not sent back."""
    speaker = read_choice(raw, "type", _TYPES)
    if speaker != "gemini":
        return [_user_message(raw)] if speaker == "user" else []
    content = read_message({"role": "model", "parts": raw.get("content")}).blocks
    tool_calls = dicts(raw.get("toolCalls"))
    calls = read_message({"role": "model", "parts": [{"functionCall": call} for call in tool_calls]}).blocks
    unsent = (Kind.TOOL_CALL,) if calls else ()
    kept = tuple(block for block in content if block.kind not in unsent and block.name != "thought")
    results = tuple(block for call in tool_calls for block in _result(call).blocks)
    return [Message(Role.ASSISTANT, kept + calls), Message(Role.USER, results)]


def _user_message(raw: Json) -> Message:
    message = read_message({"parts": raw.get("content")})
    if text_of(message).rstrip().endswith("</state_snapshot>"):
        return as_summary(message)
    blocks = _HARNESS.mark(message).blocks
    typed = tuple(takewhile(lambda block: block.text.strip() != _REFERENCED_FILES, blocks))
    attached = as_injected(Message(Role.USER, blocks[len(typed) :]))
    return message._replace(blocks=typed + attached.blocks)


def _result(call: Json) -> Message:
    message = read_message({"parts": call.get("result")})
    # A patch gives each parallel call the results of all the calls.
    if matching := tuple(block for block in message.blocks if block.call_id in ("", call.get("id"))):
        message = message._replace(blocks=matching)
    return as_failed(message) if call.get("status") == "error" else message


def _usage(tokens: Json) -> Usage:
    return read_usage({wire: tokens.get(key) for key, wire in _USAGE_KEYS.items()})


def _summaries(history: History) -> set[str]:
    blocks = (block for message in history for block in message.blocks)
    return {block.text for block in blocks if block.partition is Partition.SUMMARY}


FORMAT = Format("gemini-cli", "a Gemini CLI chat", score, read)
