"""One turn's whole snapshot, laid out for reading. Its cost is the snapshot's length."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ctxdbg.analysis.alignment import Op
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.parts import INSTRUCTIONS, TOOLS, Part, Placed
from ctxdbg.errors import UsageError, did_you_mean
from ctxdbg.model import HISTORY, Api, Kind, Partition, Turn

_HISTORY_FIELDS = {Api.RESPONSES: "input", Api.GEMINI: "contents"}
_INSTRUCTION_FIELDS = {Api.RESPONSES: "instructions", Api.GEMINI: "systemInstruction"}


class Entry(NamedTuple):
    placed: Placed
    partition: Partition
    """As on this turn, so the newest user message is `CURRENT_INPUT`."""
    tokens: int
    tool: str
    """The tool that it defines, calls or answers, where that is known."""
    change: Op | None
    """What happened to it since the turn before."""

    @property
    def part(self) -> Part:
        return self.placed.part


def layout(analysis: Analysis, turn: Turn) -> list[Entry]:
    places = analysis.splitter.place_all(turn.snapshot)
    analysis.meter(turn).prepare(placed.part.block for placed in places)
    newest = next((placed.message for placed in reversed(places) if placed.part.typed), None)
    changes = {change.new[:2]: change.op for change in analysis.step(turn).changes if change.new}
    callers: dict[str, str] = {}
    entries = []
    for placed in places:
        part, block = placed.part, placed.part.block
        if block.kind is Kind.TOOL_CALL:
            callers[block.call_id] = block.name
        tool = ""
        if block.kind in (Kind.TOOL_DEFINITION, Kind.TOOL_CALL, Kind.TOOL_RESULT):
            tool = block.name or callers.get(block.call_id, "")
        is_input = placed.message == newest and part.partition is Partition.USER
        partition = Partition.CURRENT_INPUT if is_input else part.partition
        entries.append(Entry(placed, partition, analysis.tokens(part, turn), tool, changes.get(placed[:2])))
    return entries


def partitions_named(names: Iterable[str]) -> set[Partition]:
    """Read partitions as a user lists them; `history` stands for its whole group."""
    groups: dict[str, tuple[Partition, ...]] = {partition: (partition,) for partition in Partition}
    groups["history"] = HISTORY
    wanted = [name.strip().lower().replace("-", "_") for listed in names for name in listed.split(",")]
    for name in wanted:
        if name not in groups:
            raise UsageError(f"unknown partition {name}", did_you_mean(name, groups))
    return {partition for name in wanted for partition in groups[name]}


def by_partition(entries: list[Entry]) -> dict[Partition, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.partition].append(entry)
    return {partition: groups[partition] for partition in Partition if partition in groups}


def partition_fingerprints(analysis: Analysis, entries: list[Entry]) -> dict[Partition, str]:
    return {
        partition: analysis.fingerprints.parts(entry.part for entry in group)
        for partition, group in by_partition(entries).items()
    }


def place_name(placed: Placed, turn: Turn) -> str:
    """Name a place as the request's body does, such as `messages[3]`."""
    api = turn.call.request.api
    if placed.message == TOOLS:
        return f"tools[{placed.position}]"
    if placed.message == INSTRUCTIONS:
        return _INSTRUCTION_FIELDS.get(api, "system")
    return f"{_HISTORY_FIELDS.get(api, 'messages')}[{placed.message}]"
