"""The origin and the source that a block shows by itself."""

from ctxdbg.model import Block, Origin, Part, Partition, Role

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


def parts_of(block: Block, sections: list[tuple[Partition, str]]) -> tuple[Part, ...]:
    """Make the parts of a block from its sections. The parts' texts, joined, are the block's text."""
    return tuple(
        Part(block, partition, text, _origin(block, partition), block.source) for partition, text in sections
    )


def _origin(block: Block, partition: Partition) -> Origin:
    if partition is Partition.SUMMARY:
        return Origin.MODEL
    return block.origin or _BY_PARTITION.get(partition) or _BY_ROLE[block.role]
