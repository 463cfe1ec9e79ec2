"""Which threads of a session are agents, and who started each."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.tools.runs import arguments_of, calls_in_reply
from ctxdbg.model import MAIN, Block, CallRole, Kind, Role, Session, Thread, Turn

_MIN_TASK_LENGTH = 20
"""A shorter argument could appear in a prompt by chance."""


class HandOff(NamedTuple):
    """The tool call that started an agent."""

    turn: Turn
    call: Block


class Team(Struct, frozen=True, eq=False):
    session: Session
    agents: list[Thread]
    """In the order in which they started. Side calls that only write a title or a summary are left out."""
    parents: dict[Thread, Thread]
    hand_offs: dict[Thread, HandOff]

    def ancestors(self, thread: Thread) -> Iterator[Thread]:
        while thread in self.parents:
            thread = self.parents[thread]
            yield thread

    @property
    def leaders(self) -> set[Thread]:
        """The agents that work for the user and not for another agent."""
        heads = {*self.parents.values(), *(agent for agent in self.agents if agent.name == MAIN)}
        return heads - self.parents.keys()


def several_agents(analysis: Analysis, session: Session) -> Team | None:
    """Return the session's team if it has more than one agent. This is fast for a single thread."""
    team = team_of(analysis, session) if len(session.threads) > 1 else None
    return team if team and len(team.agents) > 1 else None


@memoized
def team_of(_analysis: Analysis, session: Session) -> Team:
    threads = sorted(session.threads, key=lambda thread: thread.turns[0].order)
    hand_offs = _hand_offs(session) if len(threads) > 1 else {}
    agents = [thread for thread in threads if thread in hand_offs or not _is_helper(thread)]
    team = Team(session, agents, {thread: thread.parent for thread in threads if thread.parent}, hand_offs)
    main = session.main if session.main.name == MAIN else None
    for thread in threads:
        recorded = thread is main or (thread.parent and not thread.side)
        parent = hand_offs[thread].turn.thread if thread in hand_offs else main
        if parent and not recorded and thread not in team.ancestors(parent):
            team.parents[thread] = parent
    for thread, hand_off in list(hand_offs.items()):
        if team.parents.get(thread) is not hand_off.turn.thread:
            del hand_offs[thread]
    return team


def _is_helper(thread: Thread) -> bool:
    return all(turn.role is CallRole.HELPER for turn in thread.turns)


def _hand_offs(session: Session) -> dict[Thread, HandOff]:
    """For each thread, find the last earlier tool call that contained its task or its name."""
    by_argument: dict[str, HandOff] = {}
    hand_offs = {}
    for turn in session.turns():
        if turn is turn.thread.turns[0]:
            clues = (*_task_lines(turn), turn.thread.name)
            if hand_off := next((by_argument[clue] for clue in clues if clue in by_argument), None):
                hand_offs[turn.thread] = hand_off
        for call in calls_in_reply(turn):
            by_argument[call.name.removeprefix("transfer_to_")] = HandOff(turn, call)
            for argument in arguments_of(call).values():
                if isinstance(argument, str):
                    by_argument[argument.strip().partition("\n")[0].strip()] = HandOff(turn, call)
    return hand_offs


def _task_lines(turn: Turn) -> Iterator[str]:
    for block in turn.snapshot.blocks():
        if block.role is Role.USER and block.kind is Kind.TEXT and not block.injected:
            yield from (
                line for line in map(str.strip, block.text.split("\n")) if len(line) >= _MIN_TASK_LENGTH
            )
