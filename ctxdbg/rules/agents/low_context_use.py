from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.background import Background, backgrounds, sentences
from ctxdbg.analysis.agents.origins import output
from ctxdbg.analysis.agents.team import Team, several_agents
from ctxdbg.analysis.facts.lexicon import stem
from ctxdbg.model import Finding, Session, Severity, Thread
from ctxdbg.rules.agents.common import name, names
from ctxdbg.rules.base import Coverage, Rule, setting, show_command
from ctxdbg.rules.common import NO_REPLIES, coverage
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import amount, quote
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.similarity import terms
from ctxdbg.support.text.volatile import without_random_ids

_USED_FROM = 1 / 3
_COMMON_FROM = 0.2


class _Use(NamedTuple):
    share: float
    unused: str
    """The longest sentence of which the agent repeats too little."""


class _Briefed(NamedTuple):
    agent: Thread
    parent: Thread | None
    background: list[Background]
    tokens: int


@dataclass(frozen=True)
class LowContextUse(Rule[Finding]):
    """An agent seems to use little of the background that it was given.

    This is an estimate. A sentence counts as used if some of its distinctive words appear in the agent's
    reasoning, replies or tool calls. A model can also follow a text without repeating it.

    Example: a worker that only checks a translation is given the whole launch plan, and uses two of its
    sixty sentences.
    """

    id = "low-context-use"
    group = "agents"
    severity = Severity.NOTE
    only_notes = True
    fix = "Hand over only what the task needs, and let the agent fetch more with a tool."
    compares_turns = False
    grouping = Grouping()

    share: float = setting(0.3, "an agent that uses less than this share is reported")
    tokens: int = setting(500, "background shorter than this is not checked")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        team = several_agents(analysis, session)
        briefed = list(self._briefed(analysis, team)) if team else []
        answered = [briefing for briefing in briefed if briefing.agent.turns[-1].call.reply.blocks]
        yield coverage(NO_REPLIES, len(answered), len(briefed) - len(answered))
        idle = defaultdict(list)
        for briefing in answered:
            if (use := _estimate_use(analysis, briefing.agent, briefing.background)).share < self.share:
                idle[briefing.parent].append((briefing, use))
        yield from (self._report(analysis, group) for group in idle.values())

    def _briefed(self, analysis: Analysis, team: Team) -> Iterator[_Briefed]:
        leaders = team.leaders
        for agent, given in backgrounds(analysis, team).items():
            # What arrives later is conversation, and may come too late to be used.
            opening = [piece for piece in given if piece.turn is agent.turns[0] and not piece.presumed]
            if agent in leaders:
                continue
            tokens = sum(analysis.meter(piece.turn).text(piece.text) for piece in opening)
            if tokens >= max(self.tokens, 1):
                yield _Briefed(agent, team.parents.get(agent), opening, tokens)

    def _report(self, analysis: Analysis, group: list[tuple[_Briefed, _Use]]) -> Finding:
        (agent, parent, background, tokens), use = group[0]
        turn = agent.turns[0]
        evidence = [f"it never seems to use {quote(use.unused)}"]
        if len(group) > 1:
            evidence.append(f"the same goes for {names(briefing.agent for briefing, _ in group[1:])}")
        return self.finding(
            turn,
            f"{name(agent)} seems to use only ~{use.share:.0%} of the"
            f" {amount(tokens, analysis.meter(turn).exact)} tokens of background that it was given",
            subject=f"background from {without_random_ids(parent.name) if parent else 'the application'}",
            tokens=round(sum(briefing.tokens * (1 - other_use.share) for briefing, other_use in group)),
            evidence=evidence,
            block=max(background, key=lambda piece: len(piece.text)).block,
            command=show_command(turn),
        )


def _estimate_use(analysis: Analysis, agent: Thread, background: list[Background]) -> _Use:
    """A sentence counts as used if a third of its distinctive words appear in the agent's output."""
    said: set[str] = set().union(*(_stems(part.text) for _, part in output(analysis, agent)))
    stems = {sentence: _stems(sentence) for piece in background for sentence in sentences(piece.text)}
    spread = Counter(stem for words in stems.values() for stem in words)
    common = {stem for stem, count in spread.items() if count > max(2, _COMMON_FROM * len(stems))}
    distinctive = {sentence: words - common or words for sentence, words in stems.items() if words}
    unused = [
        sentence for sentence, words in distinctive.items() if len(words & said) < _USED_FROM * len(words)
    ]
    share = 1 - sum(map(len, unused)) / sum(map(len, distinctive)) if distinctive else 1
    return _Use(share, max(unused, key=len, default=""))


def _stems(text: str) -> set[str]:
    """Short English words are in every text, and endings change when a sentence is retold."""
    words = terms(unescape(text).replace("\\n", " "))
    plain = {word for word in words if word.isascii() and word.isalpha()}
    return (words - plain) | {stem(word) for word in plain if len(word) > 3}
