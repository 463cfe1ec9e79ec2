"""What a turn no longer holds, in the terms of `layout`."""

from ctxdbg.analysis.alignment import Op
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.layout import Entry
from ctxdbg.model import Kind, Turn


def departures(analysis: Analysis, turn: Turn) -> list[Entry]:
    """Return what was dropped since the turn before, each at its old place, at the cost of that alone."""
    gone = [change.old for change in analysis.step(turn).changes if change.old and change.op is Op.DROPPED]
    callers: dict[str, str] = {}
    entries = []
    for placed in gone:
        part, block = placed.part, placed.part.block
        if block.kind is Kind.TOOL_CALL:
            callers[block.call_id] = block.name
        is_tool = block.kind in (Kind.TOOL_DEFINITION, Kind.TOOL_CALL, Kind.TOOL_RESULT)
        tool = block.name or callers.get(block.call_id, "") if is_tool else ""
        entries.append(Entry(placed, part.partition, analysis.tokens(part, turn), tool, Op.DROPPED))
    return entries
