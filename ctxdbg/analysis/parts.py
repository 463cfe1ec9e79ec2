"""Splits each block into parts, and gives each part its partition and origin."""

from collections.abc import Iterable, Iterator
from itertools import chain

from ctxdbg.analysis.origins.blocks import AuthoredText, origin_of, pieces_of
from ctxdbg.model import (
    INSTRUCTIONS,
    TOOLS,
    Block,
    Kind,
    Message,
    Part,
    Partition,
    Placed,
    Role,
    Snapshot,
    SourceKind,
)
from ctxdbg.support.text.sections import Patterns, split_sections

_BY_KIND = {
    Kind.TOOL_DEFINITION: Partition.TOOLS,
    Kind.TOOL_CALL: Partition.TOOL_CALLS,
    Kind.TOOL_RESULT: Partition.TOOL_RESULTS,
    Kind.REASONING: Partition.REASONING,
}
BY_ROLE = {
    Role.SYSTEM: Partition.SYSTEM,
    Role.USER: Partition.USER,
    Role.ASSISTANT: Partition.ASSISTANT,
    Role.TOOL: Partition.TOOL_RESULTS,
}


class Splitter:
    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns
        self._parts: dict[Block, tuple[Part, ...]] = {}

    def parts(self, block: Block) -> tuple[Part, ...]:
        if (parts := self._parts.get(block)) is None:
            parts = self._parts[block] = tuple(chain.from_iterable(map(self._split, block.lines())))
        return parts

    def place(self, blocks: Iterable[Block], message: int) -> list[Placed]:
        parts = chain.from_iterable(map(self.parts, blocks))
        return [Placed(message, position, part) for position, part in enumerate(parts)]

    def place_messages(self, messages: Iterable[Message], start: int) -> list[Placed]:
        return [
            placed
            for number, message in enumerate(messages, start)
            for placed in self.place(message.blocks, number)
        ]

    def place_all(self, snapshot: Snapshot) -> list[Placed]:
        head = self.place(snapshot.tools, TOOLS) + self.place(snapshot.instructions, INSTRUCTIONS)
        return head + self.place_messages(snapshot.history, 0)

    def _split(self, block: Block) -> Iterator[Part]:
        for piece in pieces_of(block):
            for partition, text in self._sections(block, piece):
                yield Part(block, partition, text, origin_of(piece, block.role, partition), piece.source)

    def _sections(self, block: Block, piece: AuthoredText) -> list[tuple[Partition, str]]:
        default = _BY_KIND.get(block.kind) or BY_ROLE[block.role]
        if block.partition:
            return [(block.partition, piece.text)]
        if block.kind is Kind.TOOL_RESULT:  # It is never split, but a configured pattern may match it.
            matching = (
                name
                for name, patterns in self._patterns.items()
                for pattern in patterns
                if pattern.match(piece.text)
            )
            return [(next(matching, default), piece.text)]
        if piece.source and piece.source.kind is SourceKind.FILE:  # These are instructions, in any role.
            return [(Partition.SYSTEM, piece.text)]
        if block.kind is not Kind.TEXT or piece.source:  # A skill's headings are not section markers.
            return [(default, piece.text)]
        sections = split_sections(piece.text, block.role, self._patterns)
        if len(sections) == 1:
            return [(sections[0].partition or default, piece.text)]
        return [(partition or default, text) for partition, text in sections]
