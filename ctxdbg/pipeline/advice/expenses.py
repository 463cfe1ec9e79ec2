"""Prices what may turn out to be waste, if it recurs in other sessions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.rebuilds import rebuild_cost, rebuilds
from ctxdbg.analysis.cost.weights import Load, load_cost
from ctxdbg.analysis.tools.kinds import ToolKind
from ctxdbg.analysis.tools.noise import TERMINAL_CODE
from ctxdbg.ingest.formats.input_lines import line_of
from ctxdbg.model import Session, SourceKind
from ctxdbg.pipeline.advice.actions import ObservedRun
from ctxdbg.pipeline.advice.observations import Expense, Place, WasteKind
from ctxdbg.rules.grading import load_of, resent_load, uses_agent
from ctxdbg.rules.targets import is_mcp, target_of_tool
from ctxdbg.support.text.shell import file_shown, is_read_only, name_of

_LARGE = {WasteKind.FILE: 8_000, WasteKind.COMMAND: 3_000, WasteKind.TOOL: 3_000}
"""The tokens from which a result counts as large. A file's limit is higher, as reading files is normal."""
_FEWEST_CODE_TOKENS = 100


def expenses_in(analysis: Analysis, session: Session, actions: Sequence[ObservedRun]) -> Iterator[Expense]:
    for action in actions:
        yield from _of_result(analysis, action)
    yield from _of_servers(analysis, session)
    for rebuild in rebuilds(analysis, session):
        if command := rebuild.slash_command:
            place, cost = Place(rebuild.turn.order, rebuild.turn.call.line), rebuild_cost(analysis, [rebuild])
            yield Expense(place, WasteKind.MODEL_SWITCH, command, rebuild.tokens, rebuild.tokens, cost)


def _of_result(analysis: Analysis, action: ObservedRun) -> Iterator[Expense]:
    run, text = action.run, action.run.result.text

    def expense(kind: WasteKind, name: str, tokens: int) -> Expense:
        place = Place(run.turn.order, line_of(run.result.block, run.turn.call))
        return _priced(analysis, place, kind, name, [load_of(analysis, run.turn, run.result, tokens)])

    codes = 0
    if "\x1b" in text:
        codes = action.tokens - analysis.meter(run.turn).text(TERMINAL_CODE.sub("", text))
        if codes >= _FEWEST_CODE_TOKENS:
            yield expense(WasteKind.TERMINAL_CODES, "", codes)
    if action.tokens >= min(_LARGE.values()):
        kind, name = _source_of(action)
        if name and action.tokens >= _LARGE[kind]:
            yield expense(kind, name, action.tokens - codes)


def _source_of(action: ObservedRun) -> tuple[WasteKind, str]:
    """The name is empty for a search or a diff, whose size depends on the task."""
    if action.kind is ToolKind.READ:
        return WasteKind.FILE, action.file
    if action.kind is not ToolKind.SHELL:
        can_change = is_mcp(action.run.tool) or not uses_agent(action.run.turn)
        return WasteKind.TOOL, action.run.tool if can_change else ""
    if working := [words for words in action.pipelines if not is_read_only(words)]:
        name = name_of(working[-1])
        return WasteKind.COMMAND, "" if "diff" in name else " ".join(name)
    return WasteKind.FILE, file_shown(action.pipelines[0]) if len(action.pipelines) == 1 else ""


def _of_servers(analysis: Analysis, session: Session) -> Iterator[Expense]:
    loads: defaultdict[str, list[Load]] = defaultdict(list)
    sizes: dict[int, Counter[str]] = {}
    for turn in session.turns():
        tools = turn.snapshot.tools
        if id(tools) not in sizes:  # Equal sets of tools are stored once.
            sizes[id(tools)] = Counter()
            for tool in tools:
                if is_mcp(tool.name):
                    sizes[id(tools)][target_of_tool(tool.name).name] += analysis.meter(turn).block(tool)
        for server, tokens in sizes[id(tools)].items():
            loads[server].append(resent_load(turn, tokens))
        for part in analysis.step(turn).added:
            if part.injected and part.source and part.source.kind is SourceKind.SERVER:
                loads[part.source.name].append(load_of(analysis, turn, part))
    for server, carried in loads.items():
        first = carried[0].turn
        yield _priced(analysis, Place(first.order, first.call.line), WasteKind.SERVER, server, carried)


def _priced(analysis: Analysis, place: Place, kind: WasteKind, name: str, loads: Sequence[Load]) -> Expense:
    size, tokens = max(load.tokens for load in loads), sum(load.tokens * load.turns for load in loads)
    return Expense(place, kind, name, size, tokens, load_cost(analysis, loads))
