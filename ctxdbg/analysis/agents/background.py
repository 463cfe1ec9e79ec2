"""The background that an agent was given, which may also stand inside its system prompt."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ctxdbg.analysis.agents.intake import Origin, intake
from ctxdbg.analysis.agents.team import Team
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.model import Block, Kind, Role, Thread, Turn

_LABEL = re.compile(
    r"(?:^[#*<\[【= ]{0,8}|(?<=[.。]) ?)(?:(?:shared|project|full|task|company|team)[ _]|项目|共享|任务)?"
    r"(?:background|context|briefing|reference(?:[ _]material)?|背景(?:资料|信息|材料)?|上下文)"
    r"[* =]{0,8}(?:[:：>\]】]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n|\\n")
_ADDRESSES_THE_MODEL = re.compile(
    r"\b(?:your?|must|never|always|should|do not|don't|avoid|please|rule|guideline|instruction)\b"
    r"|^\W{0,4}(?:use|be|keep|answer|reply|respond|follow|write|cite|check|ask|prefer|call|report)\b"
    r"|你|请|必须|不要|不得|禁止|务必|应当|规则",
    re.IGNORECASE,
)
_INSTRUCTIONS_FROM = 0.2
_OPENING = 200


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
    for turn, part, origin, _ in intake(analysis, agent):
        block, text = part.block, part.text
        in_prompt = block.role is Role.SYSTEM and block.kind is Kind.TEXT
        if in_prompt and common_prompt:
            continue
        if origin is Origin.HANDED:
            yield Background(turn, block, text)
        elif in_prompt and (label := _LABEL.search(text)):
            yield Background(turn, block, text[label.end() :])
        elif in_prompt and not common_opening and not _reads_as_instructions(text):
            yield Background(turn, block, text, presumed=True)


def _reads_as_instructions(text: str) -> bool:
    body = sentences(text)[1:]  # the first says who the agent is
    return sum(bool(_ADDRESSES_THE_MODEL.search(one)) for one in body) > _INSTRUCTIONS_FROM * len(body)
