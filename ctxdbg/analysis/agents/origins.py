"""How each part of an agent's context got there."""

from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.model import Block, Kind, Origin, Part, Partition, Role, Session, Thread, Turn


class Arrival(Enum):
    SETUP = auto()
    """The system prompt, the tools, and text that the framework adds."""
    HANDED = auto()
    """Given to the agent: its task, its background, and history that it inherited from another agent."""
    FETCHED = auto()
    """The result of a tool call that the agent made."""
    SELF_WRITTEN = auto()


class Received(NamedTuple):
    turn: Turn
    """The first turn that held it."""
    part: Part
    origin: Arrival
    tool: str = ""


@memoized
def origins_of(analysis: Analysis, thread: Thread) -> list[Received]:
    """Return each distinct part of a thread once, in the order of arrival."""
    runs = {run.result: run for run in tool_runs(analysis, thread)}
    by_fingerprint: dict[int, Received] = {}
    for turn in thread.turns:
        for part in analysis.step(turn).arrived:
            if (key := analysis.fingerprints.part(part)) not in by_fingerprint:
                run = runs.get(part)
                origin = _origin(analysis, turn, part, run.call if run else None)
                by_fingerprint[key] = Received(turn, part, origin, run.tool if run else "")
    return list(by_fingerprint.values())


def received(analysis: Analysis, thread: Thread, *origins: Arrival) -> list[Received]:
    return [item for item in origins_of(analysis, thread) if item.origin in origins]


def reply_parts(analysis: Analysis, turn: Turn) -> Iterator[Part]:
    return (part for block in turn.call.reply.blocks or () for part in analysis.parts(block))


def output(analysis: Analysis, thread: Thread) -> list[tuple[Turn, Part]]:
    """Return everything that an agent thought, said or called, from its replies and its history."""
    replied = [(turn, part) for turn in thread.turns for part in reply_parts(analysis, turn)]
    known = {part.text for _, part in replied}
    resent = (
        item for item in received(analysis, thread, Arrival.SELF_WRITTEN) if item.part.text not in known
    )
    return replied + [(item.turn.previous or item.turn, item.part) for item in resent]


def is_inherited(analysis: Analysis, turn: Turn, block: Block) -> bool:
    """Say whether an assistant's block in this turn's history is another agent's work."""
    if len(turn.session.threads) == 1 or (turn.previous and turn.previous.call.reply.blocks is None):
        return False
    authors = _authors(analysis, turn.session).get(_identity(analysis, block), {})
    earlier = {thread for thread, order in authors.items() if order < turn.order}
    return bool(earlier) and turn.thread not in earlier


def _origin(analysis: Analysis, turn: Turn, part: Part, call: Block | None) -> Arrival:
    block = part.block
    if block.role is Role.TOOL:
        return Arrival.HANDED if call and is_inherited(analysis, turn, call) else Arrival.FETCHED
    if block.role is Role.ASSISTANT:
        return Arrival.HANDED if is_inherited(analysis, turn, block) else Arrival.SELF_WRITTEN
    if part.origin is Origin.TOOL and part.partition is Partition.USER:
        return Arrival.FETCHED
    if part.injected or part.partition in (Partition.SYSTEM, Partition.TOOLS):
        return Arrival.SETUP
    # A summary that arrives later replaces history that the agent wrote itself.
    return Arrival.SELF_WRITTEN if part.partition is Partition.SUMMARY and turn.previous else Arrival.HANDED


@memoized
def _authors(analysis: Analysis, session: Session) -> dict[Hashable, dict[Thread, int]]:
    """Map each block of a reply to the threads that wrote it, and when each first did."""
    authors: dict[Hashable, dict[Thread, int]] = {}
    for turn in session.turns():
        for block in turn.call.reply.blocks or ():
            authors.setdefault(_identity(analysis, block), {}).setdefault(turn.thread, turn.order)
    return authors


def _identity(analysis: Analysis, block: Block) -> Hashable:
    return analysis.fingerprints.block(block), block.call_id if block.kind is Kind.TOOL_CALL else ""
