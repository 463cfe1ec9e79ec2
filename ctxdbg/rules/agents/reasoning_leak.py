from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.team import teams
from ctxdbg.analysis.agents.thoughts import LeakedThought, leaked_thoughts
from ctxdbg.model import Finding, Severity
from ctxdbg.rules.agents.common import lasting, name, names
from ctxdbg.rules.base import NotRun, Rule
from ctxdbg.rules.common import NO_REPLIES, lacking, reply_is_missing, show_command
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import quote


@dataclass(frozen=True)
class ReasoningLeak(Rule):
    """One agent's private reasoning is in the context of another.

    Reasoning holds guesses and dead ends, which the next agent takes for findings. It is no leak
    when only the answer is passed on, when the agent also said the same words in an answer or a
    call, or when its reasoning quotes something that it had read.

    Example: a worker's whole reply, `<think>` text included, is returned to the orchestrator as the
    result of the call that started it.
    """

    id = "reasoning-leak"
    severity = Severity.WARNING
    fix = "Pass on only an agent's final answer: strip reasoning blocks and <think> text at the hand-off."
    compares_turns = False

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        agents = [agent for team in teams(analysis) for agent in team.agents]
        silent = sum(any(map(reply_is_missing, agent.turns)) for agent in agents)
        found = []
        for team in teams(analysis):
            # One hand-off that passes reasoning on does so for every agent that goes through it.
            by_route = defaultdict(list)
            for leak in leaked_thoughts(analysis, team):
                by_route[leak.seen.tool].append(leak)
            found += [self._report(analysis, leaks) for leaks in by_route.values()]
        yield from lacking(NO_REPLIES, len(agents) - silent + len(found), silent)
        yield from one_per_subject(found)

    def _report(self, analysis: Analysis, leaks: list[LeakedThought]) -> Finding:
        thought_at, seen, text = min(leaks, key=lambda leak: leak.seen.turn.order)
        route = f"the result of {seen.tool}" if seen.tool else "its prompt"
        evidence = [f"{route} holds {quote(text)}"]
        thinkers = dict.fromkeys(leak.thought_at.thread for leak in leaks)
        readers = dict.fromkeys(leak.seen.turn.thread for leak in leaks)
        if len(thinkers) + len(readers) > 2:
            evidence.append(f"in all, reasoning of {names(thinkers)} reaches {names(readers)}")
        return self.finding(
            seen.turn,
            f"what {name(thought_at.thread)} thought at turn {thought_at.number}"
            f" is in the context of {name(seen.turn.thread)}",
            subject=lasting(route),
            tool=seen.tool,
            tokens=sum(analysis.meter(leak.seen.turn).text(leak.text) for leak in leaks),
            evidence=evidence,
            block=seen.part.block,
            command=show_command(seen.turn, seen.part.partition)
            if seen.tool
            else ("show", f"turn{seen.turn.number}"),
        )
