"""Reads a request's list of messages. Messages that were read before are taken from a cache."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, cast

import orjson
import xxhash

from ctxdbg.ingest.dialects.blocks import replace_results
from ctxdbg.ingest.dialects.content import server_summary_at
from ctxdbg.ingest.dialects.messages import read_message
from ctxdbg.ingest.records import ResentMessages
from ctxdbg.model import EMPTY_HISTORY, Block, History, Kind, Message, Role, Store
from ctxdbg.support.text.json import as_dict, as_text, dicts, dig, dumps, first

_SCRIPT_RESULT = "[A script received this result of {:,} characters]"


def read_history(entries: list[Any], store: Store) -> History:
    done, history = entries.progress if isinstance(entries, ResentMessages) else (0, EMPTY_HISTORY)
    has_temporary_message = False
    for position, entry in enumerate(entries[done:], done):
        message = _message(entry, store)
        if message.blocks and message.blocks[0].kind is Kind.TOOL_RESULT:
            message = _without_script_results(message, entries, position)
        if as_dict(entry).get("clear_at") == "next_user_message":
            has_temporary_message = True
            if _has_user_message_after(entry, entries):
                continue
        if message.role is Role.ASSISTANT and (summary_at := server_summary_at(message.blocks)) is not None:
            # Anthropic's compaction block replaces everything that the client sends before it.
            history, message = EMPTY_HISTORY, message._replace(blocks=message.blocks[summary_at:])
        history = store.extend(history, [message])
    if isinstance(entries, ResentMessages) and not has_temporary_message:
        entries.progress = (len(entries), history)
    return history


def read_once(raw: Any, read: Callable[[Any], list[Block]], store: Store) -> tuple[Block, ...]:
    """Return `read(raw)`, and cache it in the store. Tools and instructions are resent with every request."""
    if not raw:
        return ()
    key = _digest([read.__name__, raw])
    if key not in store.parsed:
        store.parsed[key] = store.blocks(read(raw))
    return cast(tuple[Block, ...], store.parsed[key])


def _message(entry: Any, store: Store) -> Message:
    key = _digest(entry)
    if key not in store.parsed:
        store.parsed[key] = store.message(read_message(entry))
    return cast(Message, store.parsed[key])


def _digest(raw: Any) -> int:
    try:
        return xxhash.xxh3_128_intdigest(orjson.dumps(raw))
    except orjson.JSONEncodeError:
        return xxhash.xxh3_128_intdigest(dumps(raw).encode())


def _without_script_results(message: Message, entries: list[Any], position: int) -> Message:
    """Replace the tool results that went to a server-side script, because the model never saw them.

    The Responses API names the caller on the result. Anthropic names it on the call in the previous message.
    """
    items = [entries[position], *dicts(dig(entries, position - 1, "content"))]
    scripted = {
        as_text(first(item, "call_id", "id"))
        for item in items
        if "caller" in item and dig(item, "caller", "type") not in (None, "direct")
    }
    if not scripted:
        return message
    return replace_results(message, scripted, lambda text: _SCRIPT_RESULT.format(len(text)))


def _has_user_message_after(entry: Any, entries: list[Any]) -> bool:
    later = takewhile(lambda other: other is not entry, reversed(entries))
    return any(dig(other, "role") == "user" for other in later)
