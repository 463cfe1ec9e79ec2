"""Finds one agent's private reasoning in the context of another."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ctxdbg.analysis.agents.intake import Origin, Received, output, received
from ctxdbg.analysis.agents.passages import Shingled
from ctxdbg.analysis.agents.team import Team
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.jsonish import unescape
from ctxdbg.model import Partition, Thread, Turn

_WIDTH = 8
_LEAST_WORDS = 24
_MOST_OF_IT = 0.7
_LEAST_CHARACTERS = 30
"""Eight Chinese characters are a stock phrase, where eight English words are not."""


class _Thought(NamedTuple):
    turn: Turn
    length: int
    """In shingles."""


class LeakedThought(NamedTuple):
    thought_at: Turn
    seen: Received
    text: str


def leaked_thoughts(analysis: Analysis, team: Team) -> Iterator[LeakedThought]:
    thoughts = _thoughts(analysis, team)
    thinkers = {thought.turn.thread for thought in thoughts.values()}

    @cache
    def shared_with_thoughts(text: str) -> Shingled | None:
        shingled = _shingled(text)
        return None if thoughts.keys().isdisjoint(shingled.hashes) else shingled

    for agent in team.agents:
        if len(thinkers) <= (agent in thinkers):
            continue
        for seen in received(analysis, agent, Origin.SETUP, Origin.HANDED, Origin.FETCHED):
            if shingled := shared_with_thoughts(seen.part.text):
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
    """Return the reasoning that is not private: the agent had read it before, or also said it aloud."""
    thought_at = {one: turn.order for turn, hashes in reversed(_reasoning(analysis, agent)) for one in hashes}
    public: set[int] = set()
    for item in received(analysis, agent, Origin.SETUP, Origin.HANDED, Origin.FETCHED):
        read = thought_at.keys() & _shingled(item.part.text).hashes
        public.update(one for one in read if item.turn.order <= thought_at[one])
    for _, part in output(analysis, agent):
        if part.partition is not Partition.REASONING:
            public |= thought_at.keys() & _shingled(part.text).hashes
    return public


def _leaks_in(
    analysis: Analysis, seen: Received, shingled: Shingled, thoughts: dict[int, _Thought]
) -> Iterator[LeakedThought]:
    def is_private(shingle: int) -> bool:
        if (thought := thoughts.get(shingle)) is None:
            return False
        turn = thought.turn
        foreign = turn.thread is not seen.turn.thread and turn.order < seen.turn.order
        return foreign and shingle not in _quoted_or_said(analysis, turn.thread)

    for stretch in shingled.passages(map(is_private, shingled.hashes), _WIDTH):
        thought, text = thoughts[shingled.hashes[stretch.start]], shingled.wording(stretch)
        most_of_it = len(stretch) >= _MOST_OF_IT * thought.length and len(text) >= _LEAST_CHARACTERS
        if most_of_it or len(stretch) + _WIDTH > _LEAST_WORDS:
            yield LeakedThought(thought.turn, seen, text)


def _shingled(text: str) -> Shingled:
    return Shingled(unescape(text), _WIDTH)
