"""The background that agents were given, and the context tax: what several were each given a copy of."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.agents.origins import Arrival, origins_of
from ctxdbg.analysis.agents.team import Team
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.model import Block, Kind, Role, Thread, Turn, replace
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import Shingled

_LABEL = lazy_regex(
    r"(?:^[#*<\[【= ]{0,8}|(?<=[.。]) ?)(?:(?:shared|project|full|task|company|team)[ _]|项目|共享|任务)?"
    r"(?:background|context|briefing|reference(?:[ _]material)?|背景(?:资料|信息|材料)?|上下文)"
    r"[* =]{0,8}(?:[:：>\]】]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = lazy_regex(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n|\\n")
_ADDRESSES_THE_MODEL = lazy_regex(
    r"\b(?:your?|must|never|always|should|do not|don't|avoid|please|rule|guideline|instruction)\b"
    r"|^\W{0,4}(?:use|be|keep|answer|reply|respond|follow|write|cite|check|ask|prefer|call|report)\b"
    r"|你|请|必须|不要|不得|禁止|务必|应当|规则",
    re.IGNORECASE,
)
_INSTRUCTIONS_FROM = 0.2
_OPENING = 200

_WIDTH = 16
_LEAST_WORDS = 48
"""Shorter matches are stock phrases, or rows that were made from one template."""
_MOST_FRAGMENTS = 64


class Background(NamedTuple):
    turn: Turn
    block: Block
    text: str
    presumed: bool = False
    """It is unlabelled system text, taken for background because it does not read as instructions."""


def sentences(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, _SENTENCE_END.split(text)) if sentence]


@memoized
def backgrounds(analysis: Analysis, team: Team) -> dict[Thread, list[Background]]:
    """Leave out a system prompt that several agents have in common, whatever it holds."""
    prompts = {agent: _system_prompt(agent) for agent in team.agents}
    users, openings = Counter(prompts.values()), Counter(prompt[:_OPENING] for prompt in prompts.values())
    return {
        agent: list(_given(analysis, agent, users[prompt] > 1, openings[prompt[:_OPENING]] > 1))
        for agent, prompt in prompts.items()
    }


def _system_prompt(agent: Thread) -> str:
    blocks = agent.turns[0].snapshot.blocks()
    return "\n".join(block.text for block in blocks if block.role is Role.SYSTEM and block.kind is Kind.TEXT)


def _given(
    analysis: Analysis, agent: Thread, common_prompt: bool, common_opening: bool
) -> Iterator[Background]:
    for turn, part, origin, _ in origins_of(analysis, agent):
        block, text = part.block, part.text
        in_prompt = block.role is Role.SYSTEM and block.kind is Kind.TEXT
        if in_prompt and common_prompt:
            continue
        if origin is Arrival.HANDED:
            yield Background(turn, block, text)
        elif in_prompt and (label := _LABEL.search(text)):
            yield Background(turn, block, text[label.end() :])
        elif in_prompt and not common_opening and not _reads_as_instructions(text):
            yield Background(turn, block, text, presumed=True)


def _reads_as_instructions(text: str) -> bool:
    body = sentences(text)[1:]  # the first says who the agent is
    return sum(bool(_ADDRESSES_THE_MODEL.search(one)) for one in body) > _INSTRUCTIONS_FROM * len(body)


class Broadcast(Struct, frozen=True):
    copies: dict[Thread, Background]
    """The agents that were given it, each with the text that holds its copy."""
    tokens: int
    exact: bool
    text: str

    @property
    def tax(self) -> int:
        return len(self.copies) * self.tokens


class _Passage(NamedTuple):
    agent: Thread
    background: Background
    shingled: Shingled
    stretch: range


@memoized
def broadcasts(analysis: Analysis, team: Team, least_tokens: int) -> list[Broadcast]:
    """Return what two agents or more were given, by its tax. No text is counted in two of them."""
    found: list[Broadcast] = []
    fragments: list[Broadcast] = []
    for piece in sorted(_joined(_pieces(analysis, team)), key=lambda piece: -len(piece.copies)):
        # What more agents have, in a piece too small to report, these agents have too.
        wider = [one for one in fragments if piece.copies.keys() <= one.copies.keys()]
        tokens = piece.tokens + sum(one.tokens for one in wider)
        if tokens >= least_tokens:
            found.append(replace(piece, tokens=tokens))
            fragments = [one for one in fragments if one not in wider]
        else:
            fragments = heapq.nlargest(_MOST_FRAGMENTS, [*fragments, piece], key=lambda one: one.tokens)
    return sorted(found, key=lambda one: -one.tax)


def _joined(pieces: Iterator[Broadcast]) -> list[Broadcast]:
    """Two pieces have the same receivers where the agent that handed them out held only one."""
    joined: dict[frozenset[Thread], Broadcast] = {}
    for piece in pieces:
        receivers = frozenset(piece.copies)
        first = joined.get(receivers)
        joined[receivers] = replace(first, tokens=first.tokens + piece.tokens) if first else piece
    return list(joined.values())


def _pieces(analysis: Analysis, team: Team) -> Iterator[Broadcast]:
    """Yield the shared text, divided by exactly who has it."""
    passages = _shared_passages(analysis, team)
    bits = {agent: 1 << place for place, agent in enumerate(team.agents)}
    holders: defaultdict[int, int] = defaultdict(int)
    for agent, _, shingled, stretch in passages:
        for place in stretch:
            holders[shingled.hashes[place]] |= bits[agent]
    copies: defaultdict[int, dict[Thread, Background]] = defaultdict(dict)
    texts: defaultdict[tuple[int, Thread], list[str]] = defaultdict(list)
    for agent, background, shingled, stretch in passages:
        own = range(stretch.start, stretch.start)
        for group, run in groupby(holders[shingled.hashes[place]] for place in stretch):
            own = range(own.stop, own.stop + len(list(run)))
            copies[group].setdefault(agent, background)
            texts[group, agent].append(shingled.wording(own, whole=own.stop == stretch.stop))
    for group, given in copies.items():
        source, *others = given
        if any(source in team.ancestors(other) for other in others):
            del given[source]  # it had the text to pass on, so its copy is no tax
        if len(given) > 1:
            # Text that repeats itself matches at any length, so only the shortest copy is surely in all.
            agent = min(given, key=lambda agent: sum(map(len, texts[group, agent])))
            text, meter = "".join(texts[group, agent]), analysis.meter(given[agent].turn)
            exact = all(analysis.meter(copy.turn).exact for copy in given.values())
            yield Broadcast(given, meter.text(text), exact, text)


def _shared_passages(analysis: Analysis, team: Team) -> list[_Passage]:
    given = backgrounds(analysis, team)
    shingles = {text: Shingled(text, _WIDTH) for text in {one.text for own in given.values() for one in own}}
    agents_with: Counter[int] = Counter()
    for own in given.values():
        agents_with.update(set().union(*(shingles[one.text].hashes for one in own)))
    passages = []
    for agent, own in given.items():
        counted: set[int] = set()  # a prompt that is edited on every turn brings its background again
        for background in own:
            shingled = shingles[background.text]
            marks = (agents_with[one] > 1 and one not in counted for one in shingled.hashes)
            passages += [
                _Passage(agent, background, shingled, stretch)
                for stretch in shingled.passages(marks, _LEAST_WORDS)
            ]
            counted.update(shingled.hashes)
    return passages
