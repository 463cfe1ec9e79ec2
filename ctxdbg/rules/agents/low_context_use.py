from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.background import Background, backgrounds
from ctxdbg.analysis.agents.echo import Echo, echo
from ctxdbg.analysis.agents.team import Team, teams
from ctxdbg.model import Finding, Severity, Thread
from ctxdbg.rules.agents.common import lasting, name, names
from ctxdbg.rules.base import NotRun, Rule, setting
from ctxdbg.rules.common import NO_REPLIES, lacking
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import amount, quote


class _Briefed(NamedTuple):
    agent: Thread
    parent: Thread | None
    background: list[Background]
    tokens: int


@dataclass(frozen=True)
class LowContextUse(Rule):
    """An agent seems to use little of the background that it was handed.

    This is an estimate: a sentence counts as used when a third of the words that set it apart recur
    in anything that the agent thinks, says or calls, and a model can heed a text without repeating
    it. What the agent fetched itself is not judged, nor is the agent that the user talks to. There
    is one finding for all the agents that one agent briefed.

    Example: a worker that only checks the translation is handed the whole launch plan, and repeats
    two of its sixty sentences.
    """

    id = "low-context-use"
    severity = Severity.NOTE
    fix = "Hand over only what the task needs, and let the agent fetch more with a tool."
    compares_turns = False

    share: float = setting(0.3, "less than this share of the background is echoed")
    tokens: int = setting(500, "less background than this is not judged")

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        briefed = [one for team in teams(analysis) for one in self._briefed(analysis, team)]
        answered = [one for one in briefed if one.agent.turns[-1].call.reply.blocks]
        yield from lacking(NO_REPLIES, len(answered), len(briefed) - len(answered))
        idle = defaultdict(list)
        for one in answered:
            if (found := echo(analysis, one.agent, one.background)).share < self.share:
                idle[one.agent.session, one.parent].append((one, found))
        yield from one_per_subject(self._report(analysis, group) for group in idle.values())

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
            subject=f"background from {lasting(parent.name) if parent else 'the application'}",
            tokens=round(sum(one.tokens * (1 - its.share) for one, its in group)),
            evidence=evidence,
            block=max(background, key=lambda one: len(one.text)).block,
            command=("show", f"turn{turn.number}"),
        )
