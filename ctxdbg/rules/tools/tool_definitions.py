from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.model import MAIN, Block, Finding, Missing, Severity, Turn
from ctxdbg.rules.base import NotRun, Rule, setting
from ctxdbg.text.display import amount, plural
from ctxdbg.tools.runs import calls_in_reply, tool_runs

_LARGEST = 3
_LISTED = 6


@dataclass(frozen=True)
class ToolDefinitions(Rule):
    """The model is offered too many tools, or their definitions are too long.

    Definitions are paid for on every turn, and the more tools there are, the more often the model
    picks the wrong one. The finding lists the largest and those that the trace never calls. There
    is one for each agent.

    Example: three MCP servers add 47 tools and 14,000 tokens to every request, and four are used.
    """

    id = "tool-definitions"
    severity = Severity.WARNING
    fix = "Offer only the tools that the task needs, chosen once a session so that the cache holds."
    compares_turns = False

    most_tools: int = setting(20, "more tools than this are a warning")
    most_tokens: int = setting(10_000, "so are definitions of more tokens than this")

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        turns = sorted(analysis.trace.turns(), key=lambda turn: turn.order)
        unlogged = [Missing.TOOLS in turn.call.request.missing and not turn.snapshot.tools for turn in turns]
        if any(unlogged):
            yield NotRun("tool definitions not logged", partly=not all(unlogged))
        sizes: dict[int, int] = {}
        first: dict[str, Turn] = {}
        spent: Counter[str] = Counter()
        for turn in turns:
            tools = turn.snapshot.tools
            if id(tools) not in sizes:  # equal sets are stored once
                sizes[id(tools)] = sum(map(analysis.meter(turn).block, tools))
            if len(tools) > self.most_tools or sizes[id(tools)] > self.most_tokens:
                agent = MAIN if turn.thread.side else turn.thread.name
                first.setdefault(agent, turn)
                spent[agent] += sizes[id(tools)]
        called = _called(analysis) if first else set()
        for agent, turn in first.items():
            yield self._report(analysis, turn, agent, spent[agent], called)

    def _report(self, analysis: Analysis, turn: Turn, agent: str, spent: int, called: set[str]) -> Finding:
        meter = analysis.meter(turn)

        def cost(tools: list[Block]) -> str:
            return amount(sum(map(meter.block, tools)), meter.exact)

        tools = sorted(turn.snapshot.tools, key=meter.block, reverse=True)
        evidence = ["the largest: " + ", ".join(f"{tool.name} {cost([tool])}" for tool in tools[:_LARGEST])]
        if unused := [tool for tool in tools if tool.name not in called and not tool.server_side]:
            names = ", ".join(tool.name for tool in unused[:_LISTED])
            more = f" and {len(unused) - _LISTED:,} more" if len(unused) > _LISTED else ""
            evidence.append(f"never called in this trace ({cost(unused)} tokens): {names}{more}")
        return self.finding(
            turn,
            f"the request defines {plural(len(tools), 'tool')} in {cost(tools)} tokens",
            subject=f"tools of {agent}",
            tokens=spent,
            evidence=evidence,
            block=tools[0],
            command=("show", f"turn{turn.number}", "--partition", "tools"),
        )


def _called(analysis: Analysis) -> set[str]:
    answered = {run.tool for thread in analysis.trace.threads() for run in tool_runs(analysis, thread)}
    return answered | {call.name for turn in analysis.trace.turns() for call in calls_in_reply(turn)}
