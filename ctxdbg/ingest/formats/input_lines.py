"""Records the line of each user text and tool result, for logs that have one message per line.

A block cannot store its line, because equal blocks are stored only once. The first call that sees the block
stores the line instead.
"""

from collections.abc import Iterable, Iterator

from ctxdbg.model import Block, Call, Kind, Message, Role
from ctxdbg.support.text.similarity import digest


def lines_of(messages: Iterable[Message], line: int) -> Iterator[tuple[int, int]]:
    """Yield the entries of `Call.input_lines` for the messages on this line."""
    for message in messages:
        for block in message.blocks:
            if block.kind is Kind.TOOL_RESULT or (block.kind is Kind.TEXT and block.role is Role.USER):
                yield _key(block), line


def line_of(block: Block, call: Call) -> int:
    """Return the line of a block that is new in this call. In a request log, that is the call's line."""
    return call.input_lines.get(_key(block), call.line)


def _key(block: Block) -> int:
    return digest(block.call_id or block.text)
