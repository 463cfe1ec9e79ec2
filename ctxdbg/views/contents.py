"""What filled the context. Shares are of the input of all turns, so resent text counts each time."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.lifetimes import Lifetime, lifetimes
from ctxdbg.analysis.origins.totals import source_totals
from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.model import Block, Kind, Part, Partition, SourceTotal, Thread, TurnRef
from ctxdbg.support.text.call_names import call_name, file_of


class ToolShare(NamedTuple):
    """A tool's calls and their results."""

    tool: str
    calls: int
    share: float


class Occupant(NamedTuple):
    """One block, or all the calls of one tool on one file or command, with their results."""

    name: str
    """Such as `Read explain.go`. Empty for a block that has nothing to do with a tool."""
    part: Part
    """The largest of its parts."""
    times: int
    tokens: int
    exact: bool
    share: float
    since: TurnRef


class ContentsView(Struct, frozen=True):
    partitions: dict[Partition, int]
    """The tokens of each partition, summed over all turns."""
    exact: bool
    tools: list[ToolShare]
    occupants: list[Occupant]
    """Only the largest are listed."""
    sources: list[tuple[SourceTotal, float]]
    """Each instruction file, skill and MCP server, with its share."""


def contents_view(analysis: Analysis, threads: Sequence[Thread], most: int) -> ContentsView:
    turns = [turn for thread in threads for turn in thread.turns]
    sizes = [analysis.size(turn) for turn in turns]
    partitions: Counter[Partition] = Counter()
    for size in sizes:
        partitions.update(size.partitions)
    held = [pair for thread in threads for pair in _with_calls(analysis, thread)]
    # Blocks are measured with our counts, but partitions add up to the provider's count, so scale them.
    logged, counted = partitions.total() - partitions[Partition.UNLOGGED], sum(size.counted for size in sizes)
    scale = logged / (counted or 1) / (partitions.total() or 1)
    calls = [run.call for thread in threads for run in tool_runs(analysis, thread) if run.call]
    return ContentsView(
        {partition: partitions[partition] for partition in Partition if partitions[partition]},
        all(size.exact_partitions for size in sizes),
        _tool_shares(held, calls, scale),
        _occupants(analysis, held, calls, scale, most),
        [(source, source.total * scale) for source in source_totals(analysis, turns)],
    )


_Held = tuple[Lifetime, Block | None]
"""A part, and the call that it is or answers."""


def _with_calls(analysis: Analysis, thread: Thread) -> Iterable[_Held]:
    answered = {run.result: run.call for run in tool_runs(analysis, thread)}
    for part, lifetime in ((each.part, each) for each in lifetimes(analysis, thread).values()):
        yield lifetime, part.block if part.block.kind is Kind.TOOL_CALL else answered.get(part)


def _tool_shares(held: list[_Held], calls: list[Block], scale: float) -> list[ToolShare]:
    carried: Counter[str] = Counter()
    for lifetime, call in held:
        if call:
            carried[call.name] += lifetime.carried
    times = Counter(call.name for call in calls)
    return [ToolShare(tool, times[tool], tokens * scale) for tool, tokens in carried.most_common()]


def _occupants(
    analysis: Analysis, held: list[_Held], calls: list[Block], scale: float, most: int
) -> list[Occupant]:
    keys = {call: (call.name, file_of(call) or call.text) for call in {*calls, *(c for _, c in held if c)}}
    groups: defaultdict[Hashable, list[_Held]] = defaultdict(list)
    for lifetime, call in held:
        groups[keys[call] if call else analysis.fingerprints.part(lifetime.part)].append((lifetime, call))
    times: Counter[Hashable] = Counter(keys[call] for call in calls)
    carried = {key: sum(lifetime.carried for lifetime, _ in group) for key, group in groups.items()}
    items = []
    for key in heapq.nlargest(most, carried, key=carried.__getitem__):
        largest, call = max(groups[key], key=lambda pair: pair[0].tokens)
        first = min((lifetime.first for lifetime, _ in groups[key]), key=lambda turn: turn.order)
        defined = largest.part.block.name if largest.part.block.kind is Kind.TOOL_DEFINITION else ""
        tokens = sum(lifetime.tokens for lifetime, _ in groups[key]) if call else largest.tokens
        name, exact = call_name(call) if call else defined, analysis.meter(first).exact
        items.append(Occupant(name, largest.part, times[key], tokens, exact, carried[key] * scale, first.ref))
    return items
