"""Finds the background text that agents were given, and the context tax: the cost of its copies."""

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
_MIN_INSTRUCTION_SHARE = 0.2
_OPENING_LENGTH = 200

_SHINGLE_WORDS = 16
_MIN_WORDS = 48
"""Shorter matches are stock phrases, or rows that were made from one template."""
_MAX_FRAGMENTS = 64


class Background(NamedTuple):
    turn: Turn
    block: Block
    text: str
    presumed: bool = False
    """True for unlabelled system text that counts as background because it does not look like
    instructions."""


def sentences(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, _SENTENCE_END.split(text)) if sentence]


@memoized
def backgrounds(analysis: Analysis, team: Team) -> dict[Thread, list[Background]]:
    """Return each agent's background. A system prompt that several agents share is never background."""
    prompts = {agent: _system_prompt(agent) for agent in team.agents}
    users, openings = (
        Counter(prompts.values()),
        Counter(prompt[:_OPENING_LENGTH] for prompt in prompts.values()),
    )
    return {
        agent: list(_given(analysis, agent, users[prompt] > 1, openings[prompt[:_OPENING_LENGTH]] > 1))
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
        elif in_prompt and not common_opening and not _looks_like_instructions(text):
            yield Background(turn, block, text, presumed=True)


def _looks_like_instructions(text: str) -> bool:
    body = sentences(text)[1:]  # The first sentence says who the agent is.
    return sum(
        bool(_ADDRESSES_THE_MODEL.search(sentence)) for sentence in body
    ) > _MIN_INSTRUCTION_SHARE * len(body)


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
    passage_range: range


@memoized
def broadcasts(analysis: Analysis, team: Team, min_tokens: int) -> list[Broadcast]:
    """Return the texts that several agents were given, highest tax first. No text is counted twice."""
    large: list[Broadcast] = []
    fragments: list[Broadcast] = []
    for piece in sorted(_joined(_pieces(analysis, team)), key=lambda piece: -len(piece.copies)):
        # Add the pieces that were too small to report, if these agents and others received them.
        wider = [other for other in fragments if piece.copies.keys() <= other.copies.keys()]
        tokens = piece.tokens + sum(other.tokens for other in wider)
        if tokens >= min_tokens:
            large.append(replace(piece, tokens=tokens))
            fragments = [other for other in fragments if other not in wider]
        else:
            fragments = heapq.nlargest(_MAX_FRAGMENTS, [*fragments, piece], key=lambda other: other.tokens)
    return sorted(large, key=lambda other: -other.tax)


def _joined(pieces: Iterator[Broadcast]) -> list[Broadcast]:
    """Join pieces with the same receivers. They were separate if their sender held only one of them."""
    joined: dict[frozenset[Thread], Broadcast] = {}
    for piece in pieces:
        receivers = frozenset(piece.copies)
        first = joined.get(receivers)
        joined[receivers] = replace(first, tokens=first.tokens + piece.tokens) if first else piece
    return list(joined.values())


def _pieces(analysis: Analysis, team: Team) -> Iterator[Broadcast]:
    """Yield the shared text, split by the exact set of agents that have it."""
    passages = _shared_passages(analysis, team)
    bits = {agent: 1 << index for index, agent in enumerate(team.agents)}
    holders: defaultdict[int, int] = defaultdict(int)
    for agent, _, shingled, passage_range in passages:
        for index in passage_range:
            holders[shingled.hashes[index]] |= bits[agent]
    copies: defaultdict[int, dict[Thread, Background]] = defaultdict(dict)
    texts: defaultdict[tuple[int, Thread], list[str]] = defaultdict(list)
    for agent, background, shingled, passage_range in passages:
        span = range(passage_range.start, passage_range.start)
        for group, run in groupby(holders[shingled.hashes[index]] for index in passage_range):
            span = range(span.stop, span.stop + len(list(run)))
            copies[group].setdefault(agent, background)
            texts[group, agent].append(shingled.wording(span, whole=span.stop == passage_range.stop))
    for group, given in copies.items():
        source, *others = given
        if any(source in team.ancestors(other) for other in others):
            del given[source]  # The sender needed the text to pass it on, so its copy is not counted.
        if len(given) > 1:
            # Repetitive text matches at any length, so only the shortest copy is certain to be in all agents.
            agent = min(given, key=lambda agent: sum(map(len, texts[group, agent])))
            text, meter = "".join(texts[group, agent]), analysis.meter(given[agent].turn)
            exact = all(analysis.meter(copy.turn).exact for copy in given.values())
            yield Broadcast(given, meter.text(text), exact, text)


def _shared_passages(analysis: Analysis, team: Team) -> list[_Passage]:
    given = backgrounds(analysis, team)
    shingles = {
        text: Shingled(text, _SHINGLE_WORDS)
        for text in {item.text for agent_backgrounds in given.values() for item in agent_backgrounds}
    }
    agents_with: Counter[int] = Counter()
    for agent_backgrounds in given.values():
        agents_with.update(set().union(*(shingles[item.text].hashes for item in agent_backgrounds)))
    passages = []
    for agent, agent_backgrounds in given.items():
        counted: set[int] = set()  # A prompt that is edited on every turn repeats its background.
        for background in agent_backgrounds:
            shingled = shingles[background.text]
            marks = (agents_with[shingle] > 1 and shingle not in counted for shingle in shingled.hashes)
            passages += [
                _Passage(agent, background, shingled, passage_range)
                for passage_range in shingled.passages(marks, _MIN_WORDS)
            ]
            counted.update(shingled.hashes)
    return passages
