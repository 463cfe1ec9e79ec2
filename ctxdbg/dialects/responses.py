"""The items of OpenAI's Responses API that are not plain messages."""

from typing import Any

from ctxdbg.dialects.blocks import call_block, reasoning_block, result_blocks, unknown_block, without
from ctxdbg.dialects.content import COMPACTION, read_content, read_result_content
from ctxdbg.model import Message, Role
from ctxdbg.text.json import Json, as_text, dicts, first

_BOOKKEEPING = ("type", "id", "call_id", "status", "created_by")


def read_item(item: Json) -> Message:
    wire_type = as_text(item.get("type"))
    if wire_type == "reasoning":
        pieces = dicts(item.get("content")) or dicts(item.get("summary"))
        text = "\n\n".join(as_text(piece.get("text")) for piece in pieces)
        block = reasoning_block(wire_type, text, item.get("encrypted_content"))
        return Message(Role.ASSISTANT, (block._replace(call_id=as_text(item.get("id"))),))
    if wire_type == COMPACTION:
        return Message(Role.USER, tuple(read_content(item, Role.USER)))
    if wire_type.endswith("_output"):
        content = read_result_content(_payload(item, "output"))
        blocks = result_blocks(content, item.get("call_id"), server_side=item.get("execution") == "server")
        return Message(Role.TOOL, tuple(blocks))
    if wire_type.endswith("_call"):
        return _call(item, wire_type)
    return Message(Role.ASSISTANT, (unknown_block(Role.ASSISTANT, wire_type, item),))


def _call(item: Json, wire_type: str) -> Message:
    name = item.get("name") or wire_type.removesuffix("_call")
    call_id = first(item, "call_id", "id")
    client_side = "call_id" in item or wire_type == "function_call"
    server_side = not client_side or item.get("execution") == "server" or item.get("async") is True
    arguments = _payload(item, "arguments", "input", "action", "code")
    blocks = [call_block(name, arguments, call_id, server_side=server_side)]
    if outcome := first(item, "output", "outputs", "results", "error"):
        failed = bool(item.get("error"))
        blocks += result_blocks(read_result_content(outcome), call_id, name, failed=failed, server_side=True)
    return Message(Role.ASSISTANT, tuple(blocks))


def _payload(item: Json, *keys: str) -> Any:
    payload = first(item, *keys)
    # A generated image comes back whole under `result`; it is no text that the model reads.
    return without(item, *_BOOKKEEPING, "result") if payload is None else payload
