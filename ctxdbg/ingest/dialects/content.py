"""Reads a message's content. All APIs share this code, because gateways and frameworks mix their parts."""

from collections.abc import Callable, Sequence
from typing import Any

from ctxdbg.ingest.dialects import bedrock, gemini
from ctxdbg.ingest.dialects.blocks import (
    call_block,
    reasoning_block,
    result_blocks,
    text_blocks,
    unknown_block,
)
from ctxdbg.ingest.dialects.media import media_block
from ctxdbg.model import Block, Kind, Partition, Role
from ctxdbg.support.text.json import Json, as_dict, as_text, first

COMPACTION = "compaction"
"""The block name for a summary that the provider wrote."""
FAILED = ("error", "failed")

_MEDIA_SOURCES = (
    "data",
    "url",
    "uri",
    "file_data",
    "file_id",
    "file_url",
    "image_url",
    "document_url",
    "base64",
)


def read_content(content: Any, role: Role) -> list[Block]:
    if isinstance(content, list):
        return [block for part in content for block in _read_part(part, role)]
    return _read_part(content, role)


def read_result_content(content: Any) -> list[Block]:
    """Read a tool's output. It may be a list of content parts, or the application's raw data."""
    parts = content if isinstance(content, list) else [content]
    if parts and all(map(is_part, parts)):
        return read_content(parts, Role.TOOL)
    return text_blocks(Role.TOOL, as_text(content))


def server_summary_at(blocks: Sequence[Block]) -> int | None:
    """Return the position of the first summary that the provider wrote, if there is one."""
    for position, block in enumerate(blocks):
        if block.name == COMPACTION and block.partition:
            return position
    return None


def is_part(raw: Any) -> bool:
    return isinstance(raw, dict) and as_text(raw.get("type")) in _READERS


def _read_part(part: Any, role: Role) -> list[Block]:
    if not isinstance(part, dict):
        return text_blocks(role, as_text(part))
    wire_type = as_text(part.get("type"))
    if reader := _READERS.get(wire_type):
        return reader(part, role)
    if wire_type.endswith("tool_use"):
        return _tool_use(part, role)
    if wire_type.endswith("tool_result"):
        return _tool_result(part, role)
    for untyped_reader in () if wire_type else (bedrock.read_part, gemini.read_part):
        if (blocks := untyped_reader(part, role)) is not None:
            return blocks
    return [unknown_block(role, wire_type or next(iter(part), ""), part)]


def _text(part: Json, role: Role) -> list[Block]:
    return text_blocks(role, as_text(first(part, "text", "refusal", "content")))


def _thinking(part: Json, _role: Role) -> list[Block]:
    thought = first(part, "thinking", "text", "reasoning")
    if isinstance(thought, list):  # Mistral puts a list of text parts here.
        thought = "".join(as_text(as_dict(piece).get("text")) for piece in thought)
    return [reasoning_block(part["type"], thought, first(part, "signature", "data"))]


def _tool_use(part: Json, _role: Role) -> list[Block]:
    server_side = part["type"] != "tool_use"
    return [call_block(part.get("name"), part.get("input"), part.get("id"), server_side=server_side)]


def _tool_result(part: Json, _role: Role) -> list[Block]:
    return result_blocks(
        read_result_content(part.get("content") or None),
        part.get("tool_use_id"),
        failed=part.get("is_error") is True or part.get("status") in FAILED,
        succeeded=part.get("is_error") is False,
        # A running tool may send more results with the same id, so its results need not pair with calls.
        server_side=part["type"] != "tool_result" or part.get("status") == "running",
    )


def _compaction(part: Json, role: Role) -> list[Block]:
    text, signature = as_text(part.get("content")), as_text(part.get("encrypted_content"))
    summary = Block(Kind.TEXT, role, text, COMPACTION, signature=signature, partition=Partition.SUMMARY)
    return [summary] if text or signature else []


def _encrypted(part: Json, role: Role) -> list[Block]:
    return [Block(Kind.TEXT, role, "", signature=as_text(part.get("encrypted_content")))]


def _media(media_type: str) -> Callable[[Json, Role], list[Block]]:
    def read(part: Json, role: Role) -> list[Block]:
        source = as_dict(first(part, "source", part["type"])) or part
        if source.get("type") in ("text", "content"):  # This document is sent as text.
            text = "\n".join(block.text for block in read_content(first(source, "data", "content"), role))
            return [Block(Kind.TEXT, role, text, partition=Partition.RETRIEVAL)]
        location = as_text(first(source, *_MEDIA_SOURCES, "image"))
        return [media_block(role, media_type, location, as_text(source.get("detail")))]

    return read


def _search_result(part: Json, role: Role) -> list[Block]:
    lines = [as_text(part.get("title")), f"source: {as_text(part.get('source'))}"]
    lines += [block.text for block in read_content(part.get("content"), role)]
    return [Block(Kind.TEXT, role, "\n".join(lines), partition=Partition.RETRIEVAL)]


def _web_search_result(part: Json, role: Role) -> list[Block]:
    """Keep only the title and URL. The page is encrypted, so its length does not give its token count."""
    return text_blocks(role, f"{as_text(part.get('title'))} ({as_text(part.get('url'))})")


_READERS: dict[str, Callable[[Json, Role], list[Block]]] = {
    **dict.fromkeys(("text", "input_text", "output_text", "refusal"), _text),
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning"), _thinking),
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), _media("image")),
    **dict.fromkeys(("document", "document_url", "file", "file_url", "input_file"), _media("document")),
    **dict.fromkeys(("audio", "input_audio"), _media("audio")),
    **dict.fromkeys(("video", "video_url"), _media("video")),
    "encrypted_content": _encrypted,
    "search_result": _search_result,
    "web_search_result": _web_search_result,
    COMPACTION: _compaction,
}
