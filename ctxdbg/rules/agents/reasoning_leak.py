from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.agents.origins import Arrival, Received, output, received
from ctxdbg.analysis.agents.team import Team, several_agents
from ctxdbg.model import Finding, Partition, Session, Severity, Thread, Turn
from ctxdbg.rules.agents.common import name, names
from ctxdbg.rules.base import Coverage, Rule, show_command
from ctxdbg.rules.common import NO_REPLIES, coverage, reply_is_missing
from ctxdbg.rules.grouping import Grouping, grouped
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.similarity import Shingled
from ctxdbg.support.text.volatile import without_random_ids

_WIDTH = 8
_LEAST_WORDS = 24
_MOST_OF_IT = 0.7
_LEAST_CHARACTERS = 30
"""Eight Chinese characters are a stock phrase, where eight English words are not."""


class _Thought(NamedTuple):
    turn: Turn
    length: int
    """The unit is shingles: overlapping runs of words."""


class _Leak(NamedTuple):
    thought_at: Turn
    seen: Received
    text: str


@dataclass(frozen=True)
class ReasoningLeak(Rule[Finding]):
    """One agent's private reasoning appears in the context of another.

    Reasoning contains guesses and dead ends, which the next agent takes for results. Text that the agent
    also said in an answer, or quoted from its input, is not a leak.

    Example: a worker's whole reply, including its `<think>` text, is returned to the orchestrator as a tool
    result.
    """

    id = "reasoning-leak"
    group = "agents"
    severity = Severity.WARNING
    fix = "Pass on only an agent's final answer: strip reasoning blocks and <think> text at the hand-off."
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        team = several_agents(analysis, session)
        agents = team.agents if team else []
        silent = sum(any(map(reply_is_missing, agent.turns)) for agent in agents)
        # One hand-off that passes reasoning on does so for every agent that goes through it.
        routes = list(grouped(_leaks(analysis, team) if team else (), lambda leak: leak.seen.tool))
        yield coverage(NO_REPLIES, len(agents) - silent + len(routes), silent)
        yield from (self._report(analysis, leaks) for leaks in routes)

    def _report(self, analysis: Analysis, leaks: list[_Leak]) -> Finding:
        thought_at, seen, text = min(leaks, key=lambda leak: leak.seen.turn.order)
        route = f"the result of {seen.tool}" if seen.tool else "its prompt"
        evidence = [f"{route} contains {quote(text)}"]
        thinkers = dict.fromkeys(leak.thought_at.thread for leak in leaks)
        readers = dict.fromkeys(leak.seen.turn.thread for leak in leaks)
        if len(thinkers) + len(readers) > 2:
            evidence.append(f"in all, reasoning of {names(thinkers)} reaches {names(readers)}")
        return self.finding(
            seen.turn,
            f"the reasoning of {name(thought_at.thread)} at turn {thought_at.number}"
            f" is in the context of {name(seen.turn.thread)}",
            subject=without_random_ids(route),
            tool=seen.tool,
            tokens=sum(analysis.meter(leak.seen.turn).text(leak.text) for leak in leaks),
            evidence=evidence,
            block=seen.part.block,
            command=show_command(seen.turn, seen.part.partition if seen.tool else ""),
        )


def _leaks(analysis: Analysis, team: Team) -> Iterator[_Leak]:
    thoughts = _thoughts(analysis, team)
    thinking_turns = {thought.turn for thought in thoughts.values()}

    @cache
    def shared_with_thoughts(text: str) -> Shingled | None:
        shingled = _shingled(text)
        return None if thoughts.keys().isdisjoint(shingled.hashes) else shingled

    for agent in team.agents:
        earliest = min((turn.order for turn in thinking_turns if turn.thread is not agent), default=None)
        if earliest is None:
            continue
        for seen in received(analysis, agent, Arrival.SETUP, Arrival.HANDED, Arrival.FETCHED):
            if seen.turn.order > earliest and (shingled := shared_with_thoughts(seen.part.text)):
                yield from _leaks_in(analysis, seen, shingled, thoughts)


def _thoughts(analysis: Analysis, team: Team) -> dict[int, _Thought]:
    """Map each shingle of reasoning to the first turn that thought it."""
    reasoning = [pair for agent in team.agents for pair in _reasoning(analysis, agent)]
    thoughts: dict[int, _Thought] = {}
    for turn, hashes in sorted(reasoning, key=lambda pair: -pair[0].order):
        thoughts.update(dict.fromkeys(hashes, _Thought(turn, len(hashes))))
    return thoughts


@memoized
def _reasoning(analysis: Analysis, agent: Thread) -> list[tuple[Turn, list[int]]]:
    return [
        (turn, _shingled(part.text.strip().removeprefix("<think>").removesuffix("</think>")).hashes)
        for turn, part in output(analysis, agent)
        if part.partition is Partition.REASONING
    ]


@memoized
def _quoted_or_said(analysis: Analysis, agent: Thread) -> set[int]:
    """Return the reasoning that is not private: the agent had read it before, or also said it in a reply."""
    thought_at = {key: turn.order for turn, hashes in reversed(_reasoning(analysis, agent)) for key in hashes}
    public: set[int] = set()
    for item in received(analysis, agent, Arrival.SETUP, Arrival.HANDED, Arrival.FETCHED):
        read = thought_at.keys() & _shingled(item.part.text).hashes
        public.update(key for key in read if item.turn.order <= thought_at[key])
    for _, part in output(analysis, agent):
        if part.partition is not Partition.REASONING:
            public |= thought_at.keys() & _shingled(part.text).hashes
    return public


def _leaks_in(
    analysis: Analysis, seen: Received, shingled: Shingled, thoughts: dict[int, _Thought]
) -> Iterator[_Leak]:
    foreign = {
        shingle: thought
        for shingle in thoughts.keys() & shingled.hashes
        if (thought := thoughts[shingle]).turn.thread is not seen.turn.thread
        and thought.turn.order < seen.turn.order
    }
    # Telling what is private means reading all that the thinker read. A few shared words are not worth it.
    shortest = min((thought.length for thought in foreign.values()), default=_LEAST_WORDS)
    longest = max(map(len, shingled.passages(map(foreign.__contains__, shingled.hashes), _WIDTH)), default=0)
    if longest < _MOST_OF_IT * shortest and longest + _WIDTH <= _LEAST_WORDS:
        return
    private = {key for key in foreign if key not in _quoted_or_said(analysis, foreign[key].turn.thread)}
    for stretch in shingled.passages(map(private.__contains__, shingled.hashes), _WIDTH):
        thought, text = thoughts[shingled.hashes[stretch.start]], shingled.wording(stretch)
        most_of_it = len(stretch) >= _MOST_OF_IT * thought.length and len(text) >= _LEAST_CHARACTERS
        if most_of_it or len(stretch) + _WIDTH > _LEAST_WORDS:
            yield _Leak(thought.turn, seen, text)


def _shingled(text: str) -> Shingled:
    return Shingled(unescape(text), _WIDTH)
