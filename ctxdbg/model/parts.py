"""The pieces of a snapshot as reports see them: parts, their places, and what changed."""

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
    """Never `CURRENT_INPUT` unless the trace says so: that depends on the turn, and `layout` gives it."""
    text: str
    origin: Origin
    """Who wrote it, as far as its block shows. `Origins` also weighs the rest of the conversation."""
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
    """A part at its place in a snapshot. Places sort in the order in which the model read them."""

    message: int
    """The position in the history, or `TOOLS` or `INSTRUCTIONS`."""
    position: int
    part: Part

    def address(self, api: Api) -> str:
        """Name the place as the request's body does, such as `messages[3]`."""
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
    """It stands after all that the two snapshots share, which is where a conversation grows."""


class Entry(NamedTuple):
    placed: Placed
    partition: Partition
    """As on this turn, so the newest user message is `CURRENT_INPUT`."""
    tokens: int
    tool: str
    """The tool that it defines, calls or answers, where that is known."""
    change: Op | None
    """What happened to it since the turn before. Nothing is news on a first turn."""
    fingerprint: int
    target: str = ""
    """The file, command or query of the call that it is or answers."""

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
