"""Carries a policy's changes back into the application's own chat messages, and keeps all else in them."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from ctxdbg.dialects.blocks import without
from ctxdbg.dialects.chat_writing import is_reasoning_field
from ctxdbg.dialects.content import read_content
from ctxdbg.errors import UsageError
from ctxdbg.jsonish import Json, as_list
from ctxdbg.model import Kind, Message

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking", "thinking_blocks", "reasoning_details")
_HOW = "Policy.apply takes an OpenAI chat request: {'model': …, 'messages': [{'role': …, 'content': …}]}."


def plain_messages(request: Any) -> list[Json]:
    """Applications often append the SDK's own reply object to their history."""
    messages = request.get("messages") if isinstance(request, Mapping) else None
    if not isinstance(messages, list | tuple):
        raise UsageError("the request has no list of messages", _HOW)
    plain = [m.model_dump(exclude_none=True) if hasattr(m, "model_dump") else m for m in messages]
    for position, message in enumerate(plain):
        if not isinstance(message, dict) or "role" not in message:
            raise UsageError(f"messages[{position}] has no role", _HOW)
    return plain


def edited_message(raw: Json, read: Message, wanted: Message) -> Json:
    entry = deepcopy(without(raw, "partition"))  # that key is ours, and no provider knows it
    if wanted == read:
        return entry
    if not any(map(is_reasoning_field, wanted.blocks)):
        entry = without(entry, *_REASONING_FIELDS)
    return entry | {"content": _content(entry.get("content"), wanted)}


def _content(content: Any, wanted: Message) -> Any:
    """A part that no step touched stays as it was given: an image, or a text with a cache mark."""
    given = {block: part for part in as_list(content) for block in read_content([part], wanted.role)}
    parts = []
    for block in wanted.blocks:
        if part := given.get(block._replace(partition=None) if block.media else block):
            parts.append(part)
        elif block.kind in (Kind.TEXT, Kind.TOOL_RESULT, Kind.REASONING) and not is_reasoning_field(block):
            parts.append({"type": "text", "text": block.text})
    if isinstance(content, list):
        return parts or None
    return "".join(part["text"] for part in parts) if parts else None
