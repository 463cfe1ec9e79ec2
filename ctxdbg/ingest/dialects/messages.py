"""Reads one entry of a history, in any API: a message, a Gemini content, or a Responses item."""

from typing import Any

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import langchain
from ctxdbg.ingest.dialects.blocks import (
    call_block,
    reasoning_block,
    result_blocks,
    text_blocks,
    unknown_block,
)
from ctxdbg.ingest.dialects.content import FAILED, read_content, read_result_content
from ctxdbg.ingest.dialects.media import media_block
from ctxdbg.ingest.dialects.responses import read_item
from ctxdbg.model import Block, Kind, Message, Partition, Role
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dicts, dig, first

_ROLES = {
    **dict.fromkeys(("system", "developer"), Role.SYSTEM),
    **dict.fromkeys(("user", "human"), Role.USER),
    **dict.fromkeys(("assistant", "model", "ai", "agent", "bot"), Role.ASSISTANT),
    **dict.fromkeys(("tool", "function", "ipython"), Role.TOOL),
}
_MESSAGE_TYPES = {"", "message", *_ROLES}
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_EXTRA_FIELDS = {*_REASONING_FIELDS, "thinking_blocks", "reasoning_details", "refusal", "audio", "images"}
_CONTENT_FIELDS = ("content", "parts", "text")
_METADATA_FIELDS = {"role", "type", "name", "id", "status", "phase", "partition", "timestamp", "created_at"}
_METADATA_FIELDS |= {"tool_call_id", "tool_use_id", "tool_name", "is_error", "cache_control", "refusal"}
_TEXT_PARTS = ("text", "input_text", "output_text", "tool_result")
_UNREAD = "unread"
_PARTITIONS = {partition.value: partition for partition in Partition if partition is not Partition.UNLOGGED}


def read_role(name: Any, default: Role = Role.USER) -> Role:
    return _ROLES.get(as_text(name).strip().lower(), default)


def is_role(name: Any) -> bool:
    return as_text(name).strip().lower() in _ROLES


def read_message(raw: Any, default_role: Role = Role.USER) -> Message:
    if isinstance(raw, str):
        return Message(default_role, tuple(text_blocks(default_role, raw)))
    if not isinstance(raw, dict):
        raise RecordError(f"a message is {as_text(raw)[:20] or 'null'}, not an object")
    if langchain.is_message(raw):
        raw = langchain.plain_message(raw)
    wire_type = as_text(raw.get("type"))
    is_item = wire_type not in _MESSAGE_TYPES and not ("role" in raw and "content" in raw)
    if is_item or (len(raw) == 1 and "id" in raw):  # An item reference may have only an id.
        return read_item(raw, default_role)
    role = read_role(raw.get("role") or wire_type, default_role)
    content = first(raw, *_CONTENT_FIELDS)
    if role is Role.TOOL:
        blocks = _tool_message(raw, content)
    elif _EXTRA_FIELDS.isdisjoint(raw):
        blocks = [*read_content(content, role), *_calls(raw)]
    else:
        blocks = [*_reasoning(raw), *read_content(content, role), *_extras(raw, role), *_calls(raw)]
    if content is None:
        if (role is Role.TOOL or not blocks) and _has_unknown_content(raw):
            blocks.append(unknown_block(role, _UNREAD, raw))
    elif isinstance(content, list):
        texts = (part for part in dicts(content) if part.get("type") in _TEXT_PARTS)
        blocks += [unknown_block(role, _UNREAD, part) for part in texts if _has_unknown_content(part)]
    if declared := _PARTITIONS.get(as_text(raw.get("partition")).lower()):
        blocks = [block._replace(partition=declared) for block in blocks]
    name = "" if role is Role.TOOL else as_text(raw.get("name"))
    return Message(role, tuple(blocks), name, _empty_parts(content) if isinstance(content, list) else ())


def _empty_parts(parts: list[Any]) -> tuple[int, ...]:
    return tuple(at for at, part in enumerate(parts) if isinstance(part, dict) and part.get("text") == "")


def is_unread(block: Block) -> bool:
    """True if the block is the raw JSON of a message or part whose text we could not find."""
    return block.kind is Kind.OTHER and block.name == _UNREAD


def _has_unknown_content(raw: Json) -> bool:
    return raw.keys().isdisjoint(_CONTENT_FIELDS) and any(raw[key] for key in raw.keys() - _METADATA_FIELDS)


def _tool_message(raw: Json, content: Any) -> list[Block]:
    if "parts" in raw or dig(content, 0, "type") == "tool_result":
        return read_content(content, Role.TOOL)
    failed = raw.get("is_error") is True or raw.get("status") in FAILED
    name = first(raw, "name", "tool_name")
    return result_blocks(read_result_content(content), raw.get("tool_call_id"), name, failed=failed)


def _reasoning(raw: Json) -> list[Block]:
    """Read the fields in which OpenAI-compatible servers keep reasoning."""
    if signed := dicts(raw.get("thinking_blocks")):
        return read_content(signed, Role.ASSISTANT)
    details = dicts(raw.get("reasoning_details"))
    signature = "".join(as_text(first(detail, "signature", "data")) for detail in details)
    for field in _REASONING_FIELDS:
        if isinstance(text := raw.get(field), str) and text:
            return [reasoning_block(field, text, signature)]
    text = "".join(as_text(first(detail, "text", "summary")) for detail in details)
    return [reasoning_block("reasoning_details", text, signature)] if text or signature else []


def _extras(raw: Json, role: Role) -> list[Block]:
    blocks = text_blocks(role, as_text(raw.get("refusal") or dig(raw, "audio", "transcript")))
    return blocks + [media_block(role, "image", as_text(image)) for image in as_list(raw.get("images"))]


def _calls(raw: Json) -> list[Block]:
    blocks = []
    for call in dicts(raw.get("tool_calls")) or dicts([raw.get("function_call") or None]):
        function = as_dict(first(call, "function", "custom")) or call
        arguments = first(function, "arguments", "args", "input")
        block = call_block(function.get("name"), arguments, call.get("id"))
        signature = as_text(dig(call, "extra_content", "google", "thought_signature"))
        blocks.append(block._replace(signature=signature) if signature else block)
    return blocks
