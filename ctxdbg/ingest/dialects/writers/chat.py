"""Writes OpenAI chat messages: either new ones, or edited copies of the application's messages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ctxdbg.ingest.dialects.blocks import INLINE_REASONING, without
from ctxdbg.ingest.dialects.writers.base import Edits
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.ingest.dialects.writers.cache_marks import MarkStyle
from ctxdbg.ingest.dialects.writers.parts import with_text
from ctxdbg.model import Block, Kind, Message, Role
from ctxdbg.support.text.json import Json, as_dict, structure

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking", "thinking_blocks", "reasoning_details")


class ChatWriter(BodyWriter):
    marks = MarkStyle()

    def edited(self, entry: Json, given: Message, edits: Edits) -> Json:
        if given.role is Role.TOOL and edits[0]:
            return self.with_result(entry, edits[0].text)
        if any(is_reasoning_field(old) and not new for old, new in zip(given.blocks, edits, strict=True)):
            entry = without(entry, *_REASONING_FIELDS)
        return super().edited(entry, given, edits) if entry.get("content") else entry

    def with_result(self, holder: Json, text: str) -> Json:
        return holder | {"content": with_text(holder.get("content"), text) or text}


def chat_messages(messages: Iterable[Message]) -> list[Json]:
    """Convert a conversation from any API into chat messages."""
    joined: list[Message] = []
    for is_assistant, run in groupby(messages, lambda message: message.role is Role.ASSISTANT):
        if is_assistant:
            joined.append(Message(Role.ASSISTANT, tuple(block for reply in run for block in reply.blocks)))
        else:
            joined += run
    return [chat_message(piece) for message in _with_call_ids(joined) for piece in split_for_chat(message)]


def _with_call_ids(messages: list[Message]) -> Iterator[Message]:
    """Add ids to tool calls and results that have none. Gemini pairs them only by their order."""
    counts = {Kind.TOOL_CALL: 0, Kind.TOOL_RESULT: 0}
    for message in messages:
        blocks = []
        for block in message.blocks:
            if block.kind in counts and not (block.call_id or block.server_side):
                counts[block.kind] += 1
                block = block._replace(call_id=f"call{counts[block.kind]:05}")
            blocks.append(block)
        yield message._replace(blocks=tuple(blocks))


def chat_tools(tools: Iterable[Block]) -> list[Json]:
    shapes = ((tool, as_dict(structure(tool.text)) or {"name": tool.name}) for tool in tools)
    return [shape if tool.server_side else {"type": "function", "function": shape} for tool, shape in shapes]


def split_for_chat(message: Message) -> list[Message]:
    """Split a message so that each tool result starts a separate message."""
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
    """Write one message from the result of `split_for_chat`."""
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
    """Write the content. Media is written as its label, because we don't keep its data."""
    shown = [block for block in blocks if _is_content(block) and block.text]
    if len(shown) < 2 or (len(shown) == 2 and shown[0].kind is Kind.REASONING):
        return "".join(block.text for block in shown)
    return [{"type": "text", "text": block.text} for block in shown]


def is_reasoning_field(block: Block) -> bool:
    """True if the block is reasoning from a separate field, and not from inside the message's text."""
    return block.kind is Kind.REASONING and block.name != INLINE_REASONING


def _is_content(block: Block) -> bool:
    return block.kind in (Kind.TEXT, Kind.MEDIA, Kind.REASONING) and not is_reasoning_field(block)


def _call(block: Block) -> Json:
    return {
        "id": block.call_id,
        "type": "function",
        "function": {"name": block.name, "arguments": block.text},
    }
