"""Blocks → OpenAI chat messages, written anew or carried back into the application's own."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from ctxdbg.dialects.blocks import INLINE_REASONING, without
from ctxdbg.dialects.content import read_content
from ctxdbg.errors import UsageError
from ctxdbg.model import Block, Kind, Message, Role
from ctxdbg.text.json import Json, as_dict, as_list, as_text, dicts, structure

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking", "thinking_blocks", "reasoning_details")
_FOREIGN_FIELDS = ("system", "modelId", "toolConfig", "inferenceConfig", "anthropic_version")
_FOREIGN_PARTS = ("", "tool_use", "tool_result")
_HOW = "Policy.apply takes an OpenAI chat request: {'model': …, 'messages': [{'role': …, 'content': …}]}."


def chat_tools(tools: Iterable[Block]) -> list[Json]:
    shapes = ((tool, as_dict(structure(tool.text)) or {"name": tool.name}) for tool in tools)
    return [shape if tool.server_side else {"type": "function", "function": shape} for tool, shape in shapes]


def split_for_chat(message: Message) -> list[Message]:
    """Give each tool result a message of its own, in which it is the first block."""
    if message.role is Role.ASSISTANT:
        return [message]
    runs: list[tuple[Role, list[Block]]] = []
    for block in message.blocks:
        if block.kind is Kind.TOOL_RESULT:
            runs.append((Role.TOOL, [block]))
        elif runs and (runs[-1][0] is not Role.TOOL or block.role is Role.TOOL):
            runs[-1][1].append(block)
        else:
            runs.append((Role.USER if message.role is Role.TOOL else message.role, [block]))
    return [Message(role, tuple(blocks), message.name) for role, blocks in runs] or [message]


def chat_message(message: Message) -> Json:
    """Write one of the messages that `split_for_chat` gives."""
    blocks = message.blocks
    if message.role is Role.TOOL:
        result = blocks[0] if blocks else Block(Kind.TOOL_RESULT, Role.TOOL, "")
        return {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
    entry: Json = {"role": message.role.value, "content": chat_content(blocks)}
    if message.name:
        entry["name"] = message.name
    if thought := next((block.text for block in blocks if is_reasoning_field(block) and block.text), ""):
        entry["reasoning_content"] = thought
    if calls := [_call(block) for block in blocks if block.kind is Kind.TOOL_CALL and not block.server_side]:
        entry |= {"content": entry["content"] or None, "tool_calls": calls}
    return entry


def chat_content(blocks: Sequence[Block]) -> str | list[Json]:
    """Media stands as its label, for its bytes are not kept."""
    shown = [block for block in blocks if _is_content(block) and block.text]
    if len(shown) < 2 or (len(shown) == 2 and shown[0].kind is Kind.REASONING):
        return "".join(block.text for block in shown)
    return [{"type": "text", "text": block.text} for block in shown]


def is_reasoning_field(block: Block) -> bool:
    """The reasoning stands beside the message's text, not in it."""
    return block.kind is Kind.REASONING and block.name != INLINE_REASONING


def _is_content(block: Block) -> bool:
    return block.kind in (Kind.TEXT, Kind.MEDIA, Kind.REASONING) and not is_reasoning_field(block)


def _call(block: Block) -> Json:
    return {
        "id": block.call_id,
        "type": "function",
        "function": {"name": block.name, "arguments": block.text},
    }


def plain_messages(request: Any) -> list[Json]:
    """Applications often append the SDK's own reply object to their history."""
    messages = request.get("messages") if isinstance(request, Mapping) else None
    if not isinstance(messages, list | tuple):
        raise UsageError("the request has no list of messages", _HOW)
    plain = [m.model_dump(exclude_none=True) if hasattr(m, "model_dump") else m for m in messages]
    for position, message in enumerate(plain):
        if not isinstance(message, dict) or "role" not in message:
            raise UsageError(f"messages[{position}] has no role", _HOW)
    if sign := _sign_of_another_api(request, plain):
        raise UsageError(f"the request has {sign}, as Anthropic's and Bedrock's do", _HOW)
    return plain


def _sign_of_another_api(request: Mapping[str, Any], messages: list[Json]) -> str:
    signs = [f"a field {key}" for key in _FOREIGN_FIELDS if key in request]
    signs += ("a tool with an input_schema" for tool in dicts(request.get("tools")) if "input_schema" in tool)
    kinds = (as_text(part.get("type")) for message in messages for part in dicts(message.get("content")))
    signs += (f"a part of type {kind or 'none'}" for kind in kinds if kind in _FOREIGN_PARTS)
    return next(iter(signs), "")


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
