"""The tool calls and answers of a session's agents, in the order in which they took effect."""

from collections.abc import Iterator

from msgspec import Struct

from ctxdbg.analysis.agents.origins import is_inherited, reply_parts
from ctxdbg.analysis.agents.team import Team
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.tools.runs import ToolRun, calls_in_reply, tool_runs
from ctxdbg.model import Block, Event, Kind, Partition, Thread, Turn


class AgentAction(Struct, frozen=True, eq=False):
    turn: Turn
    """The turn whose reply holds it. If no recorded reply does, the first turn whose history holds it."""
    block: Block
    """A tool call or an answer."""
    text: str
    run: ToolRun | None = None
    """None where no result was recorded, as for a call in an agent's last reply."""
    in_reply: bool = True

    @property
    def agent(self) -> Thread:
        return self.turn.thread

    @property
    def tool(self) -> str:
        return self.block.name if self.block.kind is Kind.TOOL_CALL else ""


@memoized
def actions(analysis: Analysis, team: Team) -> list[AgentAction]:
    """Sort by the time at which each reply ended. Calls that overlap can end in any order."""
    calls = [turn.call for agent in team.agents for turn in agent.turns]
    timed = all(call.timestamp is not None and call.latency_ms is not None for call in calls)

    def moment(action: AgentAction) -> tuple[float, int, bool]:
        call = action.turn.call
        latency_ms = (call.latency_ms or 0) if action.in_reply else 0
        seconds = (call.timestamp or 0) + latency_ms / 1000
        return seconds if timed else 0, action.turn.order, action.in_reply

    return sorted((action for agent in team.agents for action in _actions_of(analysis, agent)), key=moment)


def _actions_of(analysis: Analysis, agent: Thread) -> Iterator[AgentAction]:
    answered: dict[tuple[Turn, Block], ToolRun] = {}
    for run in tool_runs(analysis, agent):
        if run.call is None or is_inherited(analysis, run.turn, run.call):
            continue
        before = run.turn.previous
        if before and (requested := _call_in_reply(analysis, before, run.call)):
            answered[before, requested] = run
        elif before and before.call.reply.blocks is None:
            yield AgentAction(before, run.call, run.call.text, run)
        else:
            yield AgentAction(run.turn, run.call, run.call.text, run, in_reply=False)
    discarded = {turn.previous for turn in agent.turns if Event.RETRIED in turn.events}
    for turn in agent.turns:
        for part in reply_parts(analysis, turn) if turn not in discarded else ():
            if part.partition in (Partition.ASSISTANT, Partition.TOOL_CALLS):
                yield AgentAction(turn, part.block, part.text, answered.get((turn, part.block)))


def _call_in_reply(analysis: Analysis, turn: Turn, call: Block) -> Block | None:
    """Find a call in the turn's reply. The history may format its arguments differently."""
    requested, fingerprint = calls_in_reply(turn), analysis.fingerprints.block
    equal = [candidate for candidate in requested if fingerprint(candidate) == fingerprint(call)]
    return next(
        (candidate for candidate in equal if candidate.call_id == call.call_id), equal[0] if equal else None
    )
