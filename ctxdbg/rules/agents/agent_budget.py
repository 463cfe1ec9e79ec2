import re
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.origins import Arrival, Received, received
from ctxdbg.analysis.agents.shared_state import shared_state
from ctxdbg.analysis.agents.team import several_agents, team_of
from ctxdbg.config.agents import AgentLimits, fits, limits_for
from ctxdbg.model import Finding, Kind, Session, Severity, Thread
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.rules.agents.common import name
from ctxdbg.rules.base import Coverage, Rule, show_command
from ctxdbg.rules.common import filling
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import amount, quote
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.volatile import without_random_ids

_NAME = r"(\w[\w./-]{0,63}+)"
_FIELD = lazy_regex(
    rf"""(?:["']{_NAME}\\{{0,3}}["'] ?:|^[ \t*-]{{0,12}}+{_NAME}\*{{0,2}} ?[:：=]"""
    rf"|(?<![\w./-]){_NAME}=|<{_NAME}>)"
    # An empty or masked value gives nothing away.
    r"""(?![ \t\\"']{0,8}+(?:[,}]|\[\]|\{\}|null\b|none\b|"""
    r"""\*\*\*|[\[<]?(?:redacted|hidden)|</|\s{0,8}\Z))""",
    re.IGNORECASE | re.MULTILINE,
)

_FIELD_FIX = "Filter the state by role before it goes into a prompt, and have the state tool refuse the key."


@dataclass(frozen=True)
class AgentBudget(Rule[Finding]):
    """A sub-agent exceeds its token limit, or is given a state field that it must not see.

    The rule runs only if you set `max_tokens` or `hidden_fields` under `[agents.NAME]`. NAME may be a glob,
    which never matches the agent that the user talks to. The finding never shows the field's value.

    Example: with `[agents."worker-*"]` and `hidden_fields = ["api_key"]`, a worker is handed the whole
    state object, including the key.
    """

    id = "agent-budget"
    group = "agents"
    severity = Severity.WARNING
    fix = "Give this agent less context, shorten its tool results, or split its task."
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        limited = dict(_limited(analysis, session))
        reason = "no [agents] limits " + ("fit these agents" if analysis.config.agents else "configured")
        yield Coverage(bool(limited), reason if several_agents(analysis, session) else "", tolerable=True)
        for agent, limits in limited.items():
            if limits.max_tokens is not None:
                yield from self._too_large(analysis, agent, limits.max_tokens)
            if limits.hidden_fields:
                yield from self._sees_too_much(analysis, agent, limits.hidden_fields)

    def _too_large(self, analysis: Analysis, agent: Thread, limit: int) -> Iterator[Finding]:
        if turn := next((turn for turn in agent.turns if analysis.size(turn).total > limit), None):
            size, top = analysis.size(turn), analysis.size(analysis.peak(agent))
            later = [f"it grows to {amount(top.total, top.exact)} tokens"] if top.total > size.total else []
            yield self.finding(
                turn,
                f"the context of {name(agent)} has {amount(size.total, size.exact)} tokens, over its limit"
                f" of {limit:,}",
                subject=f"tokens of {without_random_ids(agent.name)}",
                tokens=top.total - limit,
                evidence=[filling(analysis, turn), *later],
            )

    def _sees_too_much(self, analysis: Analysis, agent: Thread, hidden: tuple[str, ...]) -> Iterator[Finding]:
        for field, item in _fields_seen(analysis, agent):
            if fits(field, hidden):
                yield self.finding(
                    item.turn,
                    f"{name(agent)} was given {quote(field, 40)}, which is one of its hidden fields",
                    subject=without_random_ids(f"{field} in {agent.name}"),
                    tool=item.tool,
                    evidence=[f"it came in {f'the result of {item.tool}' if item.tool else 'its prompt'}"],
                    block=item.part.block,
                    command=show_command(item.turn),
                    fix=_FIELD_FIX,
                )


def _fields_seen(analysis: Analysis, agent: Thread) -> Iterator[tuple[str, Received]]:
    """Yield each key that it read and each field that its context gives with a value."""
    for action, access in shared_state(analysis, team_of(analysis, agent.session)).accesses.items():
        read = access.verb is Verb.READ and access.outcome is AccessOutcome.SUCCEEDED and access.value
        if read and action.agent is agent and action.run:
            yield access.key, Received(action.run.turn, action.run.result, Arrival.FETCHED, action.tool)
    for item in received(analysis, agent, Arrival.SETUP, Arrival.HANDED, Arrival.FETCHED):
        if item.part.block.kind is not Kind.TOOL_DEFINITION:
            spelled = _FIELD.findall(unescape(item.part.text))
            yield from ((field, item) for field in dict.fromkeys(map("".join, spelled)))


def _limited(analysis: Analysis, session: Session) -> Iterator[tuple[Thread, AgentLimits]]:
    if tables := analysis.config.agents:
        team = team_of(analysis, session)
        leaders = team.leaders
        for agent in team.agents:
            if limits := limits_for(agent.name, tables, globs=agent not in leaders):
                yield agent, limits
