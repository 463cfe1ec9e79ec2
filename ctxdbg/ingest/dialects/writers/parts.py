"""Writes edited blocks back into the parts of a message's content."""

from collections.abc import Callable
from typing import Any

from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.dialects.writers.base import Edits
from ctxdbg.model import Block, Kind, Message, Role
from ctxdbg.support.text.json import Json, as_dict

WithResult = Callable[[Json, str], Json]
"""A function that returns a copy of a tool result part with its text replaced."""

_TEXT_TYPES = ("text", "input_text", "output_text")


def edited_content(content: Any, given: Message, edits: Edits, with_result: WithResult) -> Any:
    """Return the edited content in its original shape (a list or one part), or None if nothing is left."""
    parts = content if isinstance(content, list) else [content]
    read = [read_content([part], given.role) for part in parts]
    at = _start_of_content(given, read)
    sent = []
    for part, blocks in zip(parts, read, strict=True):
        old, new = given.blocks[at : at + len(blocks)], tuple(edits[at : at + len(blocks)])
        at += len(blocks)
        if new == old:
            sent.append(part)
        elif any(new):
            sent.append(_edited_part(part, list(filter(None, new)), with_result))
    return (sent if isinstance(content, list) else sent[0]) if sent else None


def with_text(content: Any, text: str) -> Any:
    """Replace the text in a result's content and keep its media. Return None if it has other parts."""
    if not isinstance(content, list):
        return text
    texts = [part for part in content if as_dict(part).get("type") in _TEXT_TYPES]
    media = [part for part in content if _is_media(part)]
    if not texts or len(texts) + len(media) < len(content):
        return None
    merged = {key: value for part in texts for key, value in part.items()} | {"text": text}
    return [merged, *media]


def _is_media(part: Any) -> bool:
    return [block.kind for block in read_content([part], Role.TOOL)] == [Kind.MEDIA]


def _start_of_content(given: Message, read: list[list[Block]]) -> int:
    """Return the position of the content's first block. Reasoning from a separate field comes before it."""
    first = next((blocks[0] for blocks in read if blocks), None)
    matches = (at for at, block in enumerate(given.blocks) if block._replace(partition=None) == first)
    return next(matches, 0)


def _edited_part(part: Any, blocks: list[Block], with_result: WithResult) -> Any:
    """Return the edited part. A part without a text field, such as a cited document, is not changed."""
    if blocks[0].kind is Kind.TOOL_RESULT:
        return with_result(part, blocks[0].text)
    text = "".join(block.text for block in blocks)
    if isinstance(part, str):
        return text
    return part | {"text": text} if isinstance(as_dict(part).get("text"), str) else part
