"""Names the tool calls and results of a snapshot by what they are about."""

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.model import Block, Entry, Kind, Thread
from ctxdbg.tools.names import call_name
from ctxdbg.tools.runs import tool_runs


def tool_label(analysis: Analysis, thread: Thread, entry: Entry) -> str:
    """Such as `Read explain.go`; the bare tool where the call is not known, and empty for other blocks."""
    block = entry.part.block
    if block.kind is Kind.TOOL_RESULT:
        block = _calls_by_result(analysis, thread).get(block, block)
    return _name(analysis, block) if block.kind is Kind.TOOL_CALL else entry.tool


@memoized
def _calls_by_result(analysis: Analysis, thread: Thread) -> dict[Block, Block]:
    return {run.result.block: run.call for run in tool_runs(analysis, thread) if run.call}


@memoized
def _name(_: Analysis, call: Block) -> str:
    return call_name(call)
