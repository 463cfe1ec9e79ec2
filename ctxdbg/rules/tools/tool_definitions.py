from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.weights import Load
from ctxdbg.analysis.tools.runs import calls_in_reply, tool_runs
from ctxdbg.model import MAIN, Block, Extent, Finding, Missing, Session, Severity, TurnRef
from ctxdbg.rules.base import Coverage, Rule, setting, show_command
from ctxdbg.rules.grading import (
    Control,
    Waste,
    carrying,
    control_over,
    has_configured_thresholds,
    resent_load,
    uses_agent,
)
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.targets import is_mcp
from ctxdbg.support.text.display import amount, listed, plural

_LARGEST = 3
_LISTED = 6
_AGENT_FIX = "Switch off the MCP servers that this project does not need."


class _Offer(NamedTuple):
    """The tools behind a finding, each with its tokens."""

    turn: TurnRef
    sizes: list[tuple[str, int]]


class _Called(NamedTuple):
    tools: frozenset[str]


@dataclass(frozen=True)
class ToolDefinitions(Rule[Finding | _Offer | _Called]):
    """The model is offered too many tools, or their definitions are too long.

    Definitions are paid for on every turn, and more tools mean more wrong choices. The finding lists the
    largest tools and those that are never called. A coding agent's built-in tools are only a note.

    Example: three MCP servers add 47 tools and 14,000 tokens to every request, and four are used.
    """

    id = "tool-definitions"
    group = "tools"
    severity = Severity.WARNING
    fix = "Offer only the tools that the task needs. Choose them once per session, to keep the cache valid."
    compares_turns = False

    most_tools: int = setting(20, "more tools than this are a warning")
    most_tokens: int = setting(10_000, "definitions with more tokens than this are a warning")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Waste | _Offer | _Called | Coverage]:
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
        for agent, agent_loads in loads.items():
            yield from self._report(analysis, agent, agent_loads)

    def merge(self, hits: Sequence[Finding | _Offer | _Called]) -> Iterator[Finding]:
        called = {tool for hit in hits if isinstance(hit, _Called) for tool in hit.tools}
        offers = {hit.turn: hit.sizes for hit in hits if isinstance(hit, _Offer)}

        def never_called(shown: Finding, _findings: Sequence[Finding]) -> list[str]:
            unused = {tool: tokens for tool, tokens in offers[shown.turn] if tool not in called}
            cost = amount(sum(unused.values()), shown.extent.exact)
            line = f"never called in this trace ({cost} tokens): {listed(unused, _LISTED)}"
            return [line] if unused else []

        return Grouping(summary=never_called, lasting=True).apply(
            hit for hit in hits if isinstance(hit, Finding)
        )

    def _report(self, analysis: Analysis, agent: str, loads: list[Load]) -> Iterator[Waste | _Offer]:
        turn = loads[0].turn
        meter, stake = analysis.meter(turn), carrying(analysis, loads, control=None)
        if uses_agent(turn) and not has_configured_thresholds(analysis.config, self.id):
            # A coding agent's user can switch off only the tools of MCP servers.
            added = sum(meter.block(tool) for tool in turn.snapshot.tools if is_mcp(tool.name))
            loads = [load._replace(tokens=added) for load in loads]
            stake = carrying(analysis, loads, control_over(turn, Control.STEERED))

        def cost(tools: list[Block]) -> str:
            return amount(sum(map(meter.block, tools)), meter.exact)

        tools = sorted(turn.snapshot.tools, key=meter.block, reverse=True)
        evidence = [
            "the largest tools: " + ", ".join(f"{tool.name} {cost([tool])}" for tool in tools[:_LARGEST])
        ]
        finding = self.finding(
            turn,
            f"the request defines {plural(len(tools), 'tool')} in {cost(tools)} tokens",
            subject=f"tools of {agent}",
            evidence=evidence,
            block=tools[0],
            command=show_command(turn, "tools"),
            agent_fix=_AGENT_FIX,
            extent=Extent(exact=meter.exact),
        )
        yield Waste(finding, stake)
        yield _Offer(turn.ref, [(tool.name, meter.block(tool)) for tool in tools if not tool.server_side])


def _called(analysis: Analysis, session: Session) -> frozenset[str]:
    answered = {run.tool for thread in session.threads for run in tool_runs(analysis, thread)}
    requested = {call.name for turn in session.turns_by_thread() for call in calls_in_reply(turn)}
    return frozenset(answered | requested)
