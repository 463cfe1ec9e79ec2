"""A bare list of messages, or the list of items that the Responses API keeps for a conversation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import is_item, read_conversation
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, RunNames, Transcript, members
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Labels, Missing
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import Json, as_text, dicts, first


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
    for session, records in sessions.items():
        transcript = Transcript(source, Labels(session) if session else names.next(), missing=missing)
        # With no answer in it, the list is a request that was about to be sent.
        yield from list(read_conversation(transcript, records)) or [transcript.call(records[-1].line)]


def _is_message(entry: Json) -> bool:
    return "role" in entry and not entry.keys().isdisjoint({"content", "parts", "tool_calls"})


def _items_of(record: Json) -> list[Json]:
    return dicts(record.get("data")) if record.get("object") == "list" else []


def _in_order(source: Source, listing: Record) -> list[Record]:
    """The API lists the newest item first unless it is asked not to, and the list does not say which."""
    items = list(members(source, listing, "data"))
    if listing.value.get("has_more") is True:
        source.note("This is one page of a longer list of items, so part of the conversation is absent.")
    asked = {as_text(item.value.get("call_id")): item.value for item in reversed(items)}
    asked.pop("", None)
    if asked:
        newest_first = all(as_text(item.get("type")).endswith("_output") for item in asked.values())
    else:
        newest_first = (
            items[0].value.get("role") == "assistant" and items[-1].value.get("role") != "assistant"
        )
    return items[::-1] if newest_first else items


FORMAT = Format("message-list", "a list of messages", score, read, generic=True)
