"""Reads a bare list of messages, or the list of items that the Responses API keeps for a conversation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctxdbg.ingest.dialects.messages import is_role, read_role
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import is_item, read_conversation
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, RunNames, Transcript, list_items
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Labels, Missing, Role
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import Json, as_text, dicts, first

_ROO_CODE_MARKERS = ("isSummary", "isTruncationMarker")
_RECORD_HINT = "record the requests with ctxdbg proxy"


def score(sample: Sequence[Json]) -> Score:
    entries = [entry for record in sample for entry in _items_of(record) or [record]]
    messages = sum(map(_is_message, entries))
    items = sum(map(is_item, entries))
    return Score.POSSIBLE if messages and messages + items > len(entries) / 2 else Score.NO


def read(source: Source) -> Iterator[Call]:
    sessions: defaultdict[str, list[Record]] = defaultdict(list)
    missing = Missing.NOTHING
    for record in source.records:
        entry = record.value
        if _items_of(entry):
            sessions[""] += _in_order(source, record)
            missing = PROMPT_AND_TOOLS
        elif "role" in entry or is_item(entry):
            sessions[as_text(first(entry, "session_id", "conversation_id"))].append(record)
        else:
            source.skip(record.line, f"not a message (its keys: {excerpt(', '.join(entry)) or 'none'})")
    names = RunNames(source)
    for session, logged in sessions.items():
        if not (records := _readable(source, logged)):
            continue
        transcript = Transcript(source, Labels(session) if session else names.next(), missing=missing)
        # A list without an answer is a request that was about to be sent.
        yield from list(read_conversation(transcript, records)) or [transcript.call(records[-1].line)]


def _readable(source: Source, records: list[Record]) -> list[Record]:
    """Return the messages from which calls can be rebuilt, and report the rest."""
    unknown = [record for record in records if not is_role(record.value.get("role") or "user")]
    if len(unknown) > sum(read_role(record.value.get("role")) is Role.ASSISTANT for record in records):
        roles = excerpt(", ".join(dict.fromkeys(as_text(record.value["role"]) for record in unknown)), 60)
        source.skip(unknown[0].line, f"its roles are unknown ({roles}), so the answers cannot be found")
        return []
    for position, record in enumerate(records):
        if any(map(record.value.get, _ROO_CODE_MARKERS)):
            source.skip(record.line, f"Roo Code does not log what it sent after this line; {_RECORD_HINT}")
            return records[:position]
    # Older Cline records what it left out in a separate file, but not which calls that applied to.
    if Path(source.path).name == "api_conversation_history.json" and source.file_beside(
        "context_history.json"
    ):
        source.skip(records[0].line, f"Cline shortened this history before it sent it; {_RECORD_HINT}")
        return []
    return records


def _is_message(entry: Json) -> bool:
    return "role" in entry and not entry.keys().isdisjoint({"content", "parts", "tool_calls"})


def _items_of(record: Json) -> list[Json]:
    return dicts(record.get("data")) if record.get("object") == "list" else []


def _in_order(source: Source, listing: Record) -> list[Record]:
    """Put the items in time order. The API lists the newest first by default, and does not say so."""
    items = list(list_items(source, listing, "data"))
    if listing.value.get("has_more") is True:
        source.note("This is one page of a longer list of items, so part of the conversation is missing.")
    asked = {as_text(item.value.get("call_id")): item.value for item in reversed(items)}
    asked.pop("", None)
    if asked:
        newest_first = all(as_text(item.get("type")).endswith("_output") for item in asked.values())
    else:
        first_role, last_role = items[0].value.get("role"), items[-1].value.get("role")
        newest_first = first_role == "assistant" and last_role != "assistant"
    return items[::-1] if newest_first else items


FORMAT = Format("message-list", "a list of messages", score, read, generic=True)
