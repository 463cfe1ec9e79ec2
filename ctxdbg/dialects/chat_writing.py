"""Blocks → OpenAI chat messages. What chat has no place for is left out; `chat_notes` can add it."""

from collections.abc import Iterable, Sequence

from ctxdbg.dialects.blocks import INLINE_REASONING
from ctxdbg.jsonish import Json, as_dict, structure
from ctxdbg.model import Block, Kind, Message, Role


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
