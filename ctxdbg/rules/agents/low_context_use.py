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

_ECHOED_FROM = 1 / 3
_COMMON_FROM = 0.2


class Echo(NamedTuple):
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
    """An agent seems to use little of the background that it was handed.

    This is an estimate: a sentence counts as used when a third of the words that set it apart recur
    in anything that the agent thinks, says or calls, and a model can heed a text without repeating
    it. What the agent fetched itself is not judged, nor is the agent that the user talks to. There
    is one finding for all the agents that one agent briefed.

    Example: a worker that only checks the translation is handed the whole launch plan, and repeats
    two of its sixty sentences.
    """

    id = "low-context-use"
    group = "agents"
    severity = Severity.NOTE
    only_notes = True
    fix = "Hand over only what the task needs, and let the agent fetch more with a tool."
    compares_turns = False
    grouping = Grouping()

    share: float = setting(0.3, "less than this share of the background is echoed")
    tokens: int = setting(500, "less background than this is not judged")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        team = several_agents(analysis, session)
        briefed = list(self._briefed(analysis, team)) if team else []
        answered = [one for one in briefed if one.agent.turns[-1].call.reply.blocks]
        yield coverage(NO_REPLIES, len(answered), len(briefed) - len(answered))
        idle = defaultdict(list)
        for one in answered:
            if (found := echo(analysis, one.agent, one.background)).share < self.share:
                idle[one.parent].append((one, found))
        yield from (self._report(analysis, group) for group in idle.values())

    def _briefed(self, analysis: Analysis, team: Team) -> Iterator[_Briefed]:
        leaders = team.leaders
        for agent, given in backgrounds(analysis, team).items():
            # What arrives later is conversation, and may come too late to be used.
            opening = [one for one in given if one.turn is agent.turns[0] and not one.presumed]
            tokens = (
                0 if agent in leaders else sum(analysis.meter(one.turn).text(one.text) for one in opening)
            )
            if tokens >= max(self.tokens, 1):
                yield _Briefed(agent, team.parents.get(agent), opening, tokens)

    def _report(self, analysis: Analysis, group: list[tuple[_Briefed, Echo]]) -> Finding:
        (agent, parent, background, tokens), found = group[0]
        turn = agent.turns[0]
        evidence = [f"it never seems to use {quote(found.unused)}"]
        if len(group) > 1:
            evidence.append(f"the same goes for {names(one.agent for one, _ in group[1:])}")
        return self.finding(
            turn,
            f"{name(agent)} echoes an estimated {found.share:.0%} of the"
            f" {amount(tokens, analysis.meter(turn).exact)} tokens that it was handed",
            subject=f"background from {without_random_ids(parent.name) if parent else 'the application'}",
            tokens=round(sum(one.tokens * (1 - its.share) for one, its in group)),
            evidence=evidence,
            block=max(background, key=lambda one: len(one.text)).block,
            command=show_command(turn),
        )


def echo(analysis: Analysis, agent: Thread, background: list[Background]) -> Echo:
    """A sentence is echoed if a third of the words that set it apart recur in the agent's output."""
    said: set[str] = set().union(*(_stems(part.text) for _, part in output(analysis, agent)))
    stems = {sentence: _stems(sentence) for one in background for sentence in sentences(one.text)}
    spread = Counter(stem for own in stems.values() for stem in own)
    common = {stem for stem, count in spread.items() if count > max(2, _COMMON_FROM * len(stems))}
    telling = {sentence: own - common or own for sentence, own in stems.items() if own}
    unused = [sentence for sentence, own in telling.items() if len(own & said) < _ECHOED_FROM * len(own)]
    share = 1 - sum(map(len, unused)) / sum(map(len, telling)) if telling else 1
    return Echo(share, max(unused, key=len, default=""))


def _stems(text: str) -> set[str]:
    """Short English words are in every text, and endings change when a sentence is retold."""
    words = terms(unescape(text).replace("\\n", " "))
    plain = {word for word in words if word.isascii() and word.isalpha()}
    return (words - plain) | {stem(word) for word in plain if len(word) > 3}
