"""Follows a string across agents: who had it first, and how it reached each of the others."""

from collections.abc import Callable, Iterable
from functools import cache

from msgspec import Struct

from ctxdbg.analysis.agents.origins import Arrival, Received, output, received
from ctxdbg.analysis.agents.shared_state import Version, shared_state
from ctxdbg.analysis.agents.team import Team, several_agents
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.facts.extract.dialogue import today_at
from ctxdbg.analysis.facts.match.finder import Finder
from ctxdbg.analysis.facts.match.pins import PinMatcher
from ctxdbg.config import Pin
from ctxdbg.model import Kind, Part, Session, Thread, Turn
from ctxdbg.model.agents import Route


class Hop(Struct, frozen=True):
    """How one agent first came to have the string."""

    turn: Turn
    route: Route
    source: Turn | None = None
    """The turn of the agent from which it came, where the trace shows one."""
    tool: str = ""
    version: Version | None = None


def spreads(analysis: Analysis, sessions: Iterable[Session], text: str) -> list[list[Hop]]:
    """For each of these sessions in which several agents work and had the text, return its hops."""
    teams = (several_agents(analysis, session) for session in dict.fromkeys(sessions))
    return [hops for team in teams if team and (hops := _hops(analysis, team, text))]


def _hops(analysis: Analysis, team: Team, text: str) -> list[Hop]:
    """Return one hop for each agent that ever had the text, in order of time."""
    sought, finder = (
        PinMatcher(Pin(text), whole_words=False),
        Finder(analysis, today_at(team.agents[0].turns[0])),
    )
    tracer = _Tracer(analysis, team, cache(lambda part: finder.holds_pin(part, sought)))
    return sorted(filter(None, map(tracer.hop, team.agents)), key=lambda hop: hop.turn.order)


class _Tracer:
    def __init__(self, analysis: Analysis, team: Team, holds: Callable[[Part], bool]) -> None:
        self._team = team
        self._seen: dict[Thread, Received] = {}
        self._said: list[tuple[Turn, Part]] = []
        for agent in team.agents:
            given = received(analysis, agent, Arrival.SETUP, Arrival.HANDED, Arrival.FETCHED)
            if first := next((item for item in given if holds(item.part)), None):
                self._seen[agent] = first
            self._said += [(turn, part) for turn, part in output(analysis, agent) if holds(part)]
        self._said.sort(key=lambda pair: pair[0].order)
        self._first_said = {turn.thread: (turn, part) for turn, part in reversed(self._said)}
        self._reads = {
            (access.action.agent, access.action.run.result): version
            for access, version in shared_state(analysis, team).versions.items()
            if access.action.run and access is not version.write
        }

    def hop(self, agent: Thread) -> Hop | None:
        if self._made_it_up(agent):
            turn, part = self._first_said[agent]
            return Hop(turn, Route.REPLY, tool=_tool_called(part))
        if (seen := self._seen.get(agent)) is None:
            return None
        if version := self._reads.get((agent, seen.part)):
            return Hop(
                seen.turn,
                Route.STATE,
                version.write.action.turn if version.write else None,
                seen.tool,
                version,
            )
        return self._fetched(seen) if seen.origin is Arrival.FETCHED else self._handed(seen)

    def _made_it_up(self, agent: Thread) -> bool:
        said, seen = self._first_said.get(agent), self._seen.get(agent)
        return said is not None and (seen is None or said[0].order < seen.turn.order)

    def _said_before(self, turn: Turn) -> list[tuple[Turn, Part]]:
        """Return what the other agents had said of it by then, newest first."""
        return [
            (t, part)
            for t, part in reversed(self._said)
            if t.order < turn.order and t.thread is not turn.thread
        ]

    def _fetched(self, seen: Received) -> Hop:
        """Two agents may find the same thing, so a source must have answered this call or coined it."""
        asked = seen.turn.previous.order if seen.turn.previous else -1
        earlier = [turn for turn, _ in self._said_before(seen.turn)]
        answers = (
            t for t in earlier if self._team.parents.get(t.thread) is seen.turn.thread and t.order > asked
        )
        coined = (turn for turn in earlier if self._made_it_up(turn.thread))
        return Hop(seen.turn, Route.TOOL_RESULT, next(answers, None) or next(coined, None), seen.tool)

    def _handed(self, seen: Received) -> Hop:
        agent = seen.turn.thread
        parent, hand_off = self._team.parents.get(agent), self._team.hand_offs.get(agent)
        earlier = self._said_before(seen.turn)
        if spoken := next((pair for pair in earlier if pair[0].thread is parent), None):
            return Hop(seen.turn, Route.HAND_OFF, spoken[0], _tool_called(spoken[1]))
        had = self._seen.get(parent) if parent else None
        if had and had.turn.order < seen.turn.order and had.origin is not Arrival.SETUP:
            source, tool = (hand_off.turn, hand_off.call.name) if hand_off else (had.turn, "")
            return Hop(seen.turn, Route.HAND_OFF, source, tool)
        # A sibling that was given the same prompt, and repeated it, is not where it came from.
        told = (pair for pair in earlier if not self._was_prompted(pair[0].thread) or seen.turn.previous)
        if spoken := next(told, None):
            return Hop(seen.turn, Route.HAND_OFF, spoken[0], _tool_called(spoken[1]))
        return Hop(seen.turn, Route.PROMPT)

    def _was_prompted(self, agent: Thread) -> bool:
        seen = self._seen.get(agent)
        return seen is not None and seen.origin is not Arrival.FETCHED and seen.turn.previous is None


def _tool_called(part: Part) -> str:
    return part.block.name if part.block.kind is Kind.TOOL_CALL else ""
