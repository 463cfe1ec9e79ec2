"""Finds the origin and the source of a text from its block alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxdbg.analysis.origins.elements import split_program_elements
from ctxdbg.analysis.origins.sources import announced_source, quoted_files, server_source
from ctxdbg.model import Block, Kind, Origin, Partition, Role, TextSource
from ctxdbg.support.text.regex import lazy_regex

_BY_ROLE = {
    Role.SYSTEM: Origin.PROGRAM,
    Role.USER: Origin.TYPED,
    Role.ASSISTANT: Origin.MODEL,
    Role.TOOL: Origin.TOOL,
}
_BY_PARTITION = {
    Partition.SYSTEM: Origin.PROGRAM,
    Partition.TOOLS: Origin.PROGRAM,
    Partition.KEY_FACTS: Origin.PROGRAM,
    Partition.RETRIEVAL: Origin.TOOL,
    Partition.TOOL_RESULTS: Origin.TOOL,
}
_OBSERVATION = lazy_regex(
    r"\s{0,8}(?:call id: \S{1,80}\s{1,4})?"
    r"(?:(?:observation|(?:tool|function) (?:result|output|response)) ?:|<tool_(?:response|result)>"
    r"|(?:观察|工具结果)[:：])",
    re.IGNORECASE,
)
"""The start of a tool's result, for programs that call tools in plain text and answer in a user message."""


class AuthoredText(NamedTuple):
    """A stretch of a block with one author."""

    text: str
    origin: Origin | None = None
    """None if the role and the partition are the only evidence."""
    source: TextSource | None = None


def pieces_of(block: Block) -> Iterator[AuthoredText]:
    """Cut a block where its author changes. The pieces, joined, are its text."""
    text = block.text
    if block.kind is Kind.TOOL_DEFINITION:
        yield AuthoredText(text, source=server_source(block.name))
    elif block.kind is not Kind.TEXT or block.role is not Role.USER or block.source or block.partition:
        yield AuthoredText(text, block.origin, block.source)
    elif block.origin:
        yield _program_piece(text) if block.origin is Origin.PROGRAM else AuthoredText(text, block.origin)
    elif source := announced_source(text):
        yield AuthoredText(text, Origin.PROGRAM, source)
    elif _OBSERVATION.match(text):
        yield AuthoredText(text, Origin.TOOL)
    else:
        leading, rest, trailing = split_program_elements(text)
        yield from map(_program_piece, leading)
        if rest or not text:
            yield AuthoredText(rest)
        yield from map(_program_piece, trailing)


def origin_of(piece: AuthoredText, role: Role, partition: Partition) -> Origin:
    if partition is Partition.SUMMARY:
        return Origin.MODEL
    return piece.origin or _BY_PARTITION.get(partition) or _BY_ROLE[role]


def _program_piece(text: str) -> AuthoredText:
    source = announced_source(text) or next((source for source, _ in quoted_files(text)), None)
    return AuthoredText(text, Origin.PROGRAM, source)
