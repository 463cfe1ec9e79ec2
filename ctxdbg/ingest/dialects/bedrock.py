"""Reads the content blocks of Bedrock Converse. They have no `type`: their only key gives the type."""

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block, result_blocks, text_blocks
from ctxdbg.ingest.dialects.media import media_block
from ctxdbg.model import Block, Kind, Partition, Role
from ctxdbg.support.text.json import Json, as_dict, as_text, dicts, dig, first


def read_part(part: Json, role: Role) -> list[Block] | None:
    """Return a part's blocks, or None if the part is not specific to Bedrock."""
    if "cachePoint" in part:
        return []
    if call := as_dict(part.get("toolUse")):
        server_side = call.get("type") == "server_tool_use"
        return [
            call_block(call.get("name"), call.get("input"), call.get("toolUseId"), server_side=server_side)
        ]
    if result := as_dict(part.get("toolResult")):
        content = [block for item in dicts(result.get("content")) for block in _result_item(item)]
        failed, succeeded = (result.get("status") == status for status in ("error", "success"))
        return result_blocks(content, result.get("toolUseId"), failed=failed, succeeded=succeeded)
    if reasoning := as_dict(part.get("reasoningContent")):
        readable = as_dict(reasoning.get("reasoningText")) or reasoning
        signature = first(readable, "signature", "redactedContent")
        return [reasoning_block("reasoningContent", readable.get("text"), signature)]
    if (guarded := dig(part, "guardContent", "text", "text")) is not None:
        return text_blocks(role, as_text(guarded))
    if search := as_dict(part.get("searchResult")):
        lines = [as_text(search.get("title")), f"source: {as_text(search.get('source'))}", *_texts(search)]
        return [Block(Kind.TEXT, role, "\n".join(lines), partition=Partition.RETRIEVAL)]
    if cited := as_dict(part.get("citationsContent")):
        return text_blocks(role, "".join(_texts(cited)))
    for media_type in ("image", "document", "video", "audio"):
        if source := as_dict(dig(part, media_type, "source")):
            return [media_block(role, media_type, as_text(source.get("bytes") or source))]
    return None


def _result_item(item: Json) -> list[Block]:
    if (blocks := read_part(item, Role.TOOL)) is not None:
        return blocks
    known = first(item, "text", "json")
    return text_blocks(Role.TOOL, as_text(item if known is None else known))


def _texts(holder: Json) -> list[str]:
    return [as_text(piece.get("text")) for piece in dicts(holder.get("content"))]
