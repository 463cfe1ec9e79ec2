"""Reads the items of OpenAI's Responses API and the steps of Gemini's Interactions API, except messages."""

from typing import Any

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block, result_blocks, unknown_block, without
from ctxdbg.ingest.dialects.content import COMPACTION, is_part, read_content, read_result_content
from ctxdbg.ingest.dialects.tools import read_tools
from ctxdbg.model import Message, Origin, Role
from ctxdbg.support.text.json import Json, as_text, dicts, first

REFERENCE = "item_reference"
"""The name of a block that refers to an item on the server. Its `call_id` is the id of that item."""

_BOOKKEEPING = ("type", "id", "call_id", "status", "created_by")
_SPEAKERS = {"user_input": Role.USER, "model_output": Role.ASSISTANT, "system_input": Role.SYSTEM}
_FROM_CLIENT = {
    "mcp_approval_response": Role.USER,
    "compaction_trigger": Role.USER,
    "configuration_update": Role.SYSTEM,
}


def read_item(item: Json, default_role: Role = Role.USER) -> Message:
    wire_type = as_text(item.get("type")) or REFERENCE
    if role := _SPEAKERS.get(wire_type):
        return Message(role, tuple(read_content(item.get("content"), role)))
    if wire_type in ("reasoning", "thought"):
        return _reasoning(item, wire_type)
    if wire_type == COMPACTION:
        return Message(Role.USER, tuple(read_content(item, Role.USER)))
    if is_part(item):
        return Message(default_role, tuple(read_content(item, default_role)))
    if wire_type == "agent_message":
        return _agent_message(item)
    if wire_type == "additional_tools":
        return Message(Role.SYSTEM, tuple(read_tools(item.get("tools"))))
    if wire_type.endswith(("_output", "_result")):
        return _result(item, wire_type)
    if wire_type.endswith("_call") or wire_type == "program":
        return _call(item, wire_type)
    role = _FROM_CLIENT.get(wire_type, Role.ASSISTANT)
    block = unknown_block(role, wire_type, item)
    if wire_type == REFERENCE:
        block = block._replace(call_id=as_text(item.get("id")))
    return Message(role, (block,))


def _reasoning(item: Json, wire_type: str) -> Message:
    text = item.get("content") or item.get("summary") or item.get("text")
    if not isinstance(text, str):
        text = "\n\n".join(as_text(piece.get("text")) for piece in dicts(text))
    block = reasoning_block(wire_type, text, first(item, "encrypted_content", "signature"))
    return Message(Role.ASSISTANT, (block._replace(call_id=as_text(item.get("id"))),))


def _agent_message(item: Json) -> Message:
    """Read a message between agents, whose names are paths. A parent's message counts as user input."""
    is_task = as_text(item.get("recipient")).startswith(f"{as_text(item.get('author'))}/")
    blocks = read_content(item.get("content"), Role.USER)
    origin = None if is_task else Origin.MODEL
    return Message(Role.USER, tuple(block._replace(origin=origin) for block in blocks))


def _call(item: Json, wire_type: str) -> Message:
    name = item.get("name") or wire_type.removesuffix("_call")
    call_id = first(item, "call_id", "id")
    client_side = ("call_id" in item and wire_type != "program") or wire_type == "function_call"
    server_side = not client_side or item.get("execution") == "server" or item.get("async") is True
    arguments = _payload(item, "arguments", "input", "action", "code")
    blocks = [call_block(name, arguments, call_id, server_side=server_side)]
    if outcome := first(item, "output", "outputs", "results", "error"):
        failed = bool(item.get("error"))
        blocks += result_blocks(read_result_content(outcome), call_id, name, failed=failed, server_side=True)
    return Message(Role.ASSISTANT, tuple(blocks))


def _result(item: Json, wire_type: str) -> Message:
    builtin = wire_type.endswith(("program_output", "_result")) and wire_type != "function_result"
    blocks = result_blocks(
        read_result_content(_payload(item, "output", "result")),
        first(item, "call_id", "id"),
        failed=item.get("status") == "failed" or item.get("is_error") is True,
        server_side=builtin or item.get("execution") == "server",
    )
    return Message(Role.TOOL, tuple(blocks))


def _payload(item: Json, *keys: str) -> Any:
    payload = first(item, *keys)
    # Leave out `result`: it can contain a whole generated image, which the model does not read as text.
    return without(item, *_BOOKKEEPING, "result") if payload is None else payload
