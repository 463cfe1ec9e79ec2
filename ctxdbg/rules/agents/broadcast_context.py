from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.background import Broadcast, broadcasts
from ctxdbg.analysis.agents.team import several_agents
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.rules.agents.common import names
from ctxdbg.rules.base import Rule, setting, show_command
from ctxdbg.rules.grading import Control, Waste, carrying, lasting_load, uses_agent
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import amount, quote
from ctxdbg.support.text.volatile import without_random_ids


@dataclass(frozen=True)
class BroadcastContext(Rule[Finding]):
    """The same background text is copied into the prompts of several agents.

    Each agent pays for its copy. A system prompt or tools that the agents share do not count, and neither
    does text that an agent fetched with a tool.

    Example: an orchestrator pastes a 5,000-token briefing into the task of each of eight workers, which
    costs 40,000 tokens before any work is done.
    """

    id = "broadcast-context"
    group = "agents"
    severity = Severity.WARNING
    fix = "Give each agent its task and the few facts that it needs. Let it fetch the rest with a tool."
    compares_turns = False
    grouping = Grouping()

    tokens: int = setting(1_000, "shared text shorter than this is ignored")
    agents: int = setting(3, "the text must be in the prompts of at least this many agents")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Waste]:
        team = several_agents(analysis, session)
        if team and len(team.agents) >= self.agents:
            texts = broadcasts(analysis, team, self.tokens)
            yield from (self._report(analysis, text) for text in texts if len(text.copies) >= self.agents)

    def _report(self, analysis: Analysis, broadcast: Broadcast) -> Waste:
        copies = sorted(broadcast.copies.values(), key=lambda copy: copy.turn.order)
        copy = copies[max(self.agents, 1) - 1]  # This copy reaches the threshold.
        size, tax = amount(broadcast.tokens, broadcast.exact), amount(broadcast.tax, broadcast.exact)
        loads = [lasting_load(analysis, other.turn, broadcast.tokens) for other in copies]
        finding = self.finding(
            copy.turn,
            f"{len(copies):,} agents are given the same {size} tokens of background, {tax} tokens in all",
            subject=f"background of {min(without_random_ids(agent.name) for agent in broadcast.copies)}",
            tokens=broadcast.tax,
            evidence=[f"it starts with {quote(broadcast.text)}", f"it goes to {names(broadcast.copies)}"],
            block=copy.block,
            command=show_command(copy.turn),
            agent_fix="Put the briefing in a file, and have each sub-agent read the part that it needs.",
        )
        control = Control.STEERED if uses_agent(copy.turn) else Control.OWN
        return Waste(finding, carrying(analysis, loads, control))
