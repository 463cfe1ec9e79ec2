"""Carries edited blocks back into the parts of a message's content."""

from collections.abc import Callable
from typing import Any

from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.dialects.writers.base import Edits
from ctxdbg.model import Block, Kind, Message, Role
from ctxdbg.support.text.json import Json, as_dict

WithResult = Callable[[Json, str], Json]
"""Gives the part that holds a tool's result another text."""

_TEXT_TYPES = ("text", "input_text", "output_text")


def edited_content(content: Any, given: Message, edits: Edits, with_result: WithResult) -> Any:
    """Return the content in its own shape, a list or a single part; None if nothing of it is left."""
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
    """Give a result's content another text, beside its media. None if it holds more than those two."""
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
    """Reasoning that is kept in a field beside the content is read ahead of it."""
    first = next((blocks[0] for blocks in read if blocks), None)
    matches = (n for n, block in enumerate(given.blocks) if block._replace(partition=None) == first)
    return next(matches, 0)


def _edited_part(part: Any, blocks: list[Block], with_result: WithResult) -> Any:
    """A part of a kind whose text cannot be set, such as a document with citations, stays as it is."""
    if blocks[0].kind is Kind.TOOL_RESULT:
        return with_result(part, blocks[0].text)
    text = "".join(block.text for block in blocks)
    if isinstance(part, str):
        return text
    return part | {"text": text} if isinstance(as_dict(part).get("text"), str) else part
