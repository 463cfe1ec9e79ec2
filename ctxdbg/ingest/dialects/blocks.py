"""Builds the blocks that are the same in every dialect."""

from collections.abc import Callable, Container, Iterable
from typing import Any

from ctxdbg.model import Block, Kind, Message, Role
from ctxdbg.support.text.json import Json, as_text, dumps
from ctxdbg.support.text.regex import lazy_regex

INLINE_REASONING = "think"
"""The block name for reasoning that is inside a message's text, between `<think>` tags."""

CACHE_KEYS = ("cache_control", "prompt_cache_breakpoint", "cachePoint")
_OPENING_TAG = lazy_regex(r"\s*<(think|thinking)>")


def text_blocks(role: Role, text: str) -> list[Block]:
    """Return a text as blocks. A `<think>` section at the start of an answer becomes a separate block."""
    end = _end_of_reasoning(text) if role is Role.ASSISTANT and "think" in text else 0
    if not end:
        return [Block(Kind.TEXT, role, text)] if text else []
    if not text[end:].strip():
        end = len(text)
    blocks = [Block(Kind.REASONING, role, text[:end], INLINE_REASONING), Block(Kind.TEXT, role, text[end:])]
    return [block for block in blocks if block.text]


def _end_of_reasoning(text: str) -> int:
    opening = _OPENING_TAG.match(text)
    closing = f"</{opening[1]}>" if opening else "</think>"
    at = text.find(closing)
    if opening:
        return len(text) if at < 0 else at + len(closing)
    # Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
    return at + len(closing) if at >= 0 and "<think>" not in text[:at] and text[at - 1 : at] != "`" else 0


def reasoning_block(wire_type: str, text: Any, signature: Any = None) -> Block:
    return Block(Kind.REASONING, Role.ASSISTANT, as_text(text), wire_type, signature=as_text(signature))


def call_block(name: Any, arguments: Any, call_id: Any, *, server_side: bool = False) -> Block:
    text = as_text(arguments)
    return Block(Kind.TOOL_CALL, Role.ASSISTANT, text, as_text(name), as_text(call_id), False, server_side)


def result_blocks(
    content: Iterable[Block],
    call_id: Any,
    name: Any = "",
    *,
    failed: bool = False,
    succeeded: bool = False,
    server_side: bool = False,
) -> list[Block]:
    """Return one result block with all the text of `content`, followed by the media blocks."""
    blocks, id_text = list(content), as_text(call_id)
    text = "\n".join(block.text for block in blocks if block.kind is not Kind.MEDIA)
    result = Block(
        Kind.TOOL_RESULT, Role.TOOL, text, as_text(name), id_text, failed, server_side, succeeded=succeeded
    )
    media = (block._replace(role=Role.TOOL, call_id=id_text) for block in blocks if block.kind is Kind.MEDIA)
    return [result, *media]


def unknown_block(role: Role, wire_type: str, raw: Json) -> Block:
    """Keep a part of an unknown type as a block that contains its JSON."""
    return Block(Kind.OTHER, role, dumps(without(raw, *CACHE_KEYS)), wire_type)


def change_blocks(message: Message, is_chosen: Callable[[Block], bool], **changes: Any) -> Message:
    """Return a copy of the message, with these fields changed in the chosen blocks."""
    blocks = (block._replace(**changes) if is_chosen(block) else block for block in message.blocks)
    return message._replace(blocks=tuple(blocks))


def replace_results(message: Message, call_ids: Container[str], placeholder: Callable[[str], str]) -> Message:
    """Replace the text of these calls' results with `placeholder(text)`, and remove their media."""
    blocks = []
    for block in message.blocks:
        if block.role is not Role.TOOL or block.call_id not in call_ids:
            blocks.append(block)
        elif block.kind is Kind.TOOL_RESULT:
            blocks.append(block._replace(text=placeholder(block.text)))
    return message._replace(blocks=tuple(blocks))


def without(raw: Json, *keys: str) -> Json:
    return {key: value for key, value in raw.items() if key not in keys}
