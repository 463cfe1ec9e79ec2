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
    """How the string first reached one agent."""

    turn: Turn
    route: Route
    source: Turn | None = None
    """The turn of the agent from which it came, where the trace shows one."""
    tool: str = ""
    version: Version | None = None


def spreads(analysis: Analysis, sessions: Iterable[Session], text: str) -> list[list[Hop]]:
    """Return the hops of the text for each session that has several agents and contains it."""
    teams = (several_agents(analysis, session) for session in dict.fromkeys(sessions))
    return [hops for team in teams if team and (hops := _hops(analysis, team, text))]


def _hops(analysis: Analysis, team: Team, text: str) -> list[Hop]:
    """Return one hop for each agent that ever had the text, in order of time."""
    pin = PinMatcher(Pin(text), whole_words=False)
    finder = Finder(analysis, today_at(team.agents[0].turns[0]))
    tracer = _Tracer(analysis, team, cache(lambda part: finder.holds_pin(part, pin)))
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
        if self._is_originator(agent):
            turn, part = self._first_said[agent]
            return Hop(turn, Route.REPLY, tool=_tool_called(part))
        if (seen := self._seen.get(agent)) is None:
            return None
        if version := self._reads.get((agent, seen.part)):
            writer = version.write.action.turn if version.write else None
            return Hop(seen.turn, Route.STATE, writer, seen.tool, version)
        return self._fetched(seen) if seen.origin is Arrival.FETCHED else self._handed(seen)

    def _is_originator(self, agent: Thread) -> bool:
        said, seen = self._first_said.get(agent), self._seen.get(agent)
        return said is not None and (seen is None or said[0].order < seen.turn.order)

    def _said_before(self, turn: Turn) -> list[tuple[Turn, Part]]:
        """Return the earlier output of other agents that contains the text, newest first."""
        return [
            (other, part)
            for other, part in reversed(self._said)
            if other.order < turn.order and other.thread is not turn.thread
        ]

    def _fetched(self, seen: Received) -> Hop:
        """Two agents can find the same text, so a source must have answered this call or originated the
        text."""
        call_order = seen.turn.previous.order if seen.turn.previous else -1
        earlier = [turn for turn, _ in self._said_before(seen.turn)]
        answers = (
            other
            for other in earlier
            if self._team.parents.get(other.thread) is seen.turn.thread and other.order > call_order
        )
        originated = (turn for turn in earlier if self._is_originator(turn.thread))
        return Hop(seen.turn, Route.TOOL_RESULT, next(answers, None) or next(originated, None), seen.tool)

    def _handed(self, seen: Received) -> Hop:
        agent = seen.turn.thread
        parent, hand_off = self._team.parents.get(agent), self._team.hand_offs.get(agent)
        earlier = self._said_before(seen.turn)
        if statement := next((pair for pair in earlier if pair[0].thread is parent), None):
            return Hop(seen.turn, Route.HAND_OFF, statement[0], _tool_called(statement[1]))
        parent_seen = self._seen.get(parent) if parent else None
        if (
            parent_seen
            and parent_seen.turn.order < seen.turn.order
            and parent_seen.origin is not Arrival.SETUP
        ):
            source, tool = (hand_off.turn, hand_off.call.name) if hand_off else (parent_seen.turn, "")
            return Hop(seen.turn, Route.HAND_OFF, source, tool)
        # A sibling that got the same prompt and repeated it is not the source.
        candidates = (
            pair for pair in earlier if not self._was_prompted(pair[0].thread) or seen.turn.previous
        )
        if statement := next(candidates, None):
            return Hop(seen.turn, Route.HAND_OFF, statement[0], _tool_called(statement[1]))
        return Hop(seen.turn, Route.PROMPT)

    def _was_prompted(self, agent: Thread) -> bool:
        seen = self._seen.get(agent)
        return seen is not None and seen.origin is not Arrival.FETCHED and seen.turn.previous is None


def _tool_called(part: Part) -> str:
    return part.block.name if part.block.kind is Kind.TOOL_CALL else ""
