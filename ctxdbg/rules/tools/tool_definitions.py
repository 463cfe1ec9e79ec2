from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.weights import Load
from ctxdbg.analysis.tools.runs import calls_in_reply, tool_runs
from ctxdbg.model import MAIN, Block, Finding, Missing, Session, Severity
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.merging import Case, grouped, joined
from ctxdbg.rules.stakes import Control, carrying, configured, control_over, is_mcp, resent_load, uses_agent
from ctxdbg.support.text.display import amount, listed, plural

_LARGEST = 3
_LISTED = 6
_AGENT_FIX = "Switch off the MCP servers that this project does not need."


class _Offer(NamedTuple):
    """What one agent was offered in one session."""

    case: Case
    sizes: list[tuple[str, int]]
    """The application's own tools, largest first."""


class _Called(NamedTuple):
    tools: frozenset[str]


@dataclass(frozen=True)
class ToolDefinitions(Rule[_Offer | _Called]):
    """The model is offered too many tools, or their definitions are too long.

    Definitions are paid for on every turn, and the more tools there are, the more often the model
    picks the wrong one. The finding lists the largest and those that the trace never calls. There
    is one for each agent. A coding agent's own tools are a note: its user can only remove those of MCP
    servers.

    Example: three MCP servers add 47 tools and 14,000 tokens to every request, and four are used.
    """

    id = "tool-definitions"
    group = "tools"
    severity = Severity.WARNING
    fix = "Offer only the tools that the task needs, chosen once a session so that the cache holds."
    compares_turns = False

    most_tools: int = setting(20, "more tools than this are a warning")
    most_tokens: int = setting(10_000, "so are definitions of more tokens than this")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[_Offer | _Called | Coverage]:
        turns = session.turns()
        unlogged = [Missing.TOOLS in turn.call.request.missing and not turn.snapshot.tools for turn in turns]
        if any(unlogged):
            yield Coverage(not all(unlogged), "tool definitions not logged")
        sizes: dict[int, int] = {}
        loads: defaultdict[str, list[Load]] = defaultdict(list)
        for turn in turns:
            tools = turn.snapshot.tools
            if id(tools) not in sizes:  # equal sets are stored once
                sizes[id(tools)] = sum(map(analysis.meter(turn).block, tools))
            if len(tools) > self.most_tools or sizes[id(tools)] > self.most_tokens:
                agent = MAIN if turn.thread.side else turn.thread.name
                loads[agent].append(resent_load(turn, sizes[id(tools)]))
        yield _Called(_called(analysis, session))
        for agent, own in loads.items():
            yield self._report(analysis, agent, own)

    def merge(self, hits: Sequence[_Offer | _Called]) -> Iterator[Finding]:
        called = {tool for hit in hits if isinstance(hit, _Called) for tool in hit.tools}
        offers = (hit for hit in hits if isinstance(hit, _Offer))
        for own in grouped(offers, lambda offer: offer.case.finding.subject):
            first, sizes = min(
                own, key=lambda offer: (offer.case.finding.severity.rank, offer.case.finding.turn.order)
            )
            unused = [(tool, tokens) for tool, tokens in sizes if tool not in called]
            cost = amount(sum(tokens for _, tokens in unused), first.exact)
            never = f"never called in this trace ({cost} tokens): {listed((t for t, _ in unused), _LISTED)}"
            yield joined(first, [offer.case for offer in own], [never] * bool(unused))

    def _report(self, analysis: Analysis, agent: str, loads: list[Load]) -> _Offer:
        turn = loads[0].turn
        meter, stake, severity = analysis.meter(turn), carrying(analysis, loads), Severity.WARNING
        if uses_agent(turn) and not configured(analysis, self, "most_tools", "most_tokens"):
            added = sum(meter.block(tool) for tool in turn.snapshot.tools if is_mcp(tool.name))
            stake = carrying(analysis, [load._replace(tokens=added) for load in loads])
            severity = stake.severity(control_over(turn, Control.STEERED))

        def cost(tools: list[Block]) -> str:
            return amount(sum(map(meter.block, tools)), meter.exact)

        tools = sorted(turn.snapshot.tools, key=meter.block, reverse=True)
        evidence = ["the largest: " + ", ".join(f"{tool.name} {cost([tool])}" for tool in tools[:_LARGEST])]
        finding = self.finding(
            turn,
            f"the request defines {plural(len(tools), 'tool')} in {cost(tools)} tokens",
            subject=f"tools of {agent}",
            severity=severity,
            tokens=stake.tokens,
            evidence=evidence,
            block=tools[0],
            command=("show", f"turn{turn.number}", "--partition", "tools"),
            fix=_AGENT_FIX if uses_agent(turn) else "",
            cost=stake.cost(severity),
        )
        sizes = [(tool.name, meter.block(tool)) for tool in tools if not tool.server_side]
        return _Offer(Case(finding, exact=meter.exact), sizes)


def _called(analysis: Analysis, session: Session) -> frozenset[str]:
    answered = {run.tool for thread in session.threads for run in tool_runs(analysis, thread)}
    return frozenset(
        answered | {call.name for turn in session.turns_by_thread() for call in calls_in_reply(turn)}
    )
