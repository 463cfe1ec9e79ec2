"""The parts of a snapshot as reports show them, with their positions and their changes."""

from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

from ctxdbg.model.blocks import Block, Origin, Partition, Role, TextSource
from ctxdbg.model.calls import Api

TOOLS = -2
INSTRUCTIONS = -1
_HISTORY_FIELDS = {Api.RESPONSES: "input", Api.GEMINI: "contents"}
_INSTRUCTION_FIELDS = {Api.RESPONSES: "instructions", Api.GEMINI: "systemInstruction"}


class Part(NamedTuple):
    """A block, or a section of one, that has one partition, origin and source."""

    block: Block
    partition: Partition
    """`CURRENT_INPUT` only if the trace declares it. Otherwise `layout` sets that for each turn."""
    text: str
    origin: Origin
    """The author, judged from this block alone. `Origins` also uses the rest of the conversation."""
    source: TextSource | None = None

    @property
    def typed(self) -> bool:
        """True if this is the user's message, with anything that they pasted into it."""
        return self.origin is Origin.TYPED and self.partition in (Partition.USER, Partition.CURRENT_INPUT)

    @property
    def injected(self) -> bool:
        """True if a program added this to a user message, like a reminder, a skill or an instruction file."""
        in_message = self.block.role is Role.USER and self.partition is not Partition.KEY_FACTS
        return self.block.injected or (in_message and self.origin is Origin.PROGRAM)


class Placed(NamedTuple):
    """A part with its position in a snapshot. Sorting gives the order in which the model read them."""

    message: int
    """The position in the history, or `TOOLS` or `INSTRUCTIONS`."""
    position: int
    part: Part

    def address(self, api: Api) -> str:
        """Return the path in the request's body, such as `messages[3]`."""
        if self.message == TOOLS:
            return f"tools[{self.position}]"
        if self.message == INSTRUCTIONS:
            return _INSTRUCTION_FIELDS.get(api, "system")
        return history_address(self.message, api)


def history_address(message: int, api: Api) -> str:
    return f"{_HISTORY_FIELDS.get(api, 'messages')}[{message}]"


class Op(StrEnum):
    ADDED = "added"
    DROPPED = "dropped"
    EDITED = "edited"
    MOVED = "moved"


class Change(NamedTuple):
    op: Op
    old: Placed | None
    new: Placed | None
    appended: bool = False
    """True if it comes after everything that both snapshots share, as in normal growth."""


class Entry(NamedTuple):
    placed: Placed
    partition: Partition
    """The partition on this turn, so the newest user message is `CURRENT_INPUT`."""
    tokens: int
    tool: str
    """The name of the tool that it defines, calls or answers, if known."""
    change: Op | None
    """How it changed since the previous turn. On a first turn it is always None."""
    fingerprint: int
    target: str = ""
    """For a tool call or result: the call's file, command or query."""

    @property
    def name(self) -> str:
        return f"{self.tool} {self.target}".strip()

    @property
    def part(self) -> Part:
        return self.placed.part


def by_partition(entries: list[Entry]) -> dict[Partition, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.partition].append(entry)
    return {partition: groups[partition] for partition in Partition if partition in groups}
