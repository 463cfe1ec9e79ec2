"""Each use of a tool in a thread: the call, its result, and whether it failed."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.pairing import Pairing
from ctxdbg.analysis.tools.errors import error_in
from ctxdbg.model import Block, Kind, Part, Role, Session, Thread, Turn, replace
from ctxdbg.support.text.json import Json, as_dict, structure

UNNAMED = "(unnamed tool)"

_MIN_UNIQUE_ID_LENGTH = 13
"""Servers that number their calls, as in `call_0`, use those ids again."""
_RECENT_MESSAGES = 16


class ToolRun(Struct, frozen=True):
    turn: Turn
    """The first turn that saw the result."""
    tool: str
    call: Block | None
    result: Part
    error: str | None
    """What went wrong, or None if it worked."""
    batch: int
    """Parallel calls, which the model made before it saw any of their results, have the same number."""
    media: tuple[Block, ...] = ()
    """The images and documents that came with the result."""


@memoized
def tool_runs(analysis: Analysis, thread: Thread) -> list[ToolRun]:
    runs: list[ToolRun] = []
    pairing = Pairing()
    answered: set[str] = set()
    batch = 0
    for turn in thread.turns:
        batch += 1
        requested = calls_in_reply(turn.previous)
        pairing.expect(requested)
        # A result that appears again, as in a history that was appended twice, is not a new run.
        answered.difference_update(call.call_id for call in requested)
        for part in _new_parts(analysis, turn):
            block = part.block
            if block.kind is Kind.TOOL_CALL:
                pairing.see(block)
                # One request may hold a whole conversation. A call after a result then starts a new batch.
                batch += bool(runs) and runs[-1].batch == batch and block not in requested
            elif block.kind is Kind.TOOL_RESULT and block.call_id not in answered:
                call = pairing.see(block)
                tool = block.name or (call.name if call else "") or UNNAMED
                runs.append(ToolRun(turn, tool, call, part, error_in(block), batch))
                if len(block.call_id) >= _MIN_UNIQUE_ID_LENGTH:
                    answered.add(block.call_id)
            elif block.kind is Kind.MEDIA and block.role is Role.TOOL and runs:
                runs[-1] = replace(runs[-1], media=(*runs[-1].media, block))
    return runs


@memoized
def distinct_results(analysis: Analysis, session: Session) -> list[ToolRun]:
    """Return the first run for each distinct tool and result text. Server-side tools are left out."""
    runs = (run for thread in session.threads for run in tool_runs(analysis, thread))
    first_runs: dict[tuple[str, str], ToolRun] = {}
    for run in sorted(runs, key=lambda run: run.turn.order):
        if not run.result.block.server_side:
            first_runs.setdefault((run.tool, run.result.text), run)
    return list(first_runs.values())


def calls_in_reply(turn: Turn | None) -> list[Block]:
    blocks = turn.call.reply.blocks if turn else None
    return [block for block in blocks or () if block.kind is Kind.TOOL_CALL]


def _new_parts(analysis: Analysis, turn: Turn) -> list[Part]:
    """Return the added parts. If a window slides over identical runs, only the call id shows a new one."""
    added = analysis.step(turn).added
    newest = turn.snapshot.history.last.blocks[:1]
    if not turn.previous or not newest or not newest[0].call_id or any(p.block == newest[0] for p in added):
        return added
    before = islice(reversed(turn.previous.snapshot.history), _RECENT_MESSAGES)
    if any(block.call_id == newest[0].call_id for message in before for block in message.blocks):
        return added
    recent = turn.snapshot.history.since(max(len(turn.snapshot.history) - _RECENT_MESSAGES, 0))
    run = (block for message in recent for block in message.blocks if block.call_id == newest[0].call_id)
    return [*added, *(part for block in run for part in analysis.parts(block))]


def result_tokens(analysis: Analysis, runs: Iterable[ToolRun]) -> int:
    return sum(analysis.tokens(run.result, run.turn) for run in runs)


def arguments_of(call: Block | None) -> Json:
    return as_dict(structure(call.text)) if call else {}


def tool_of(analysis: Analysis, thread: Thread, part: Part) -> str:
    """Return the name of the tool that a part calls or answers, or an empty string."""
    if part.block.kind is Kind.TOOL_RESULT:
        return _tools_by_result(analysis, thread).get(part, "")
    return part.block.name if part.block.kind is Kind.TOOL_CALL else ""


@memoized
def _tools_by_result(analysis: Analysis, thread: Thread) -> dict[Part, str]:
    return {run.result: run.tool for run in tool_runs(analysis, thread) if run.tool != UNNAMED}
