from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.weights import Load
from ctxdbg.analysis.tools.runs import ToolRun, tool_runs
from ctxdbg.model import Extent, Finding, Session, Severity
from ctxdbg.rules.base import Rule, setting, show_command
from ctxdbg.rules.common import SUBAGENT_REPORT_FIX, is_subagent_report, run_name
from ctxdbg.rules.grading import (
    Control,
    carrying,
    control_over_result,
    has_configured_thresholds,
    load_of,
    uses_agent,
)
from ctxdbg.rules.grouping import Grouping, grouped, largest_first
from ctxdbg.rules.supersession import is_superseded
from ctxdbg.rules.targets import is_mcp
from ctxdbg.support.text.call_names import file_of, target_of
from ctxdbg.support.text.display import amount, listed, plural, quote

_MOST_NAMED = 2


class _Result(NamedTuple):
    run: ToolRun
    load: Load


class _Source(NamedTuple):
    """The large results that one change would shrink, largest first."""

    results: list[_Result]
    severity: Severity


def _total_carried(shown: Finding, findings: Sequence[Finding]) -> list[str]:
    results = sum(finding.times for finding in findings)
    carried = amount(sum(finding.extent.shown for finding in findings), shown.extent.exact)
    where = f" in {len(findings):,} sessions" if len(findings) > 1 else ""
    return [f"{results:,} large results{where} cost {carried} tokens over all turns"] if results > 1 else []


@dataclass(frozen=True)
class BloatedOutput(Rule[Finding]):
    """A tool returns far more than the model needs.

    A result is paid for again on every later turn, and it pushes important text towards the middle of the
    context. Each tool gets one finding, for its largest result. In a coding agent's log it is a warning at
    most, and only if it cost real money and the user did not ask for that file.

    Example: `search_inventory` returns all 300 rows with every column, 7,000 tokens, and the model uses
    three of them.
    """

    id = "bloated-output"
    group = "tools"
    severity = Severity.WARNING
    fix = "Return only the first rows and the fields that the model needs, and let it ask for more."
    compares_turns = False
    grouping = Grouping(largest_first, summary=_total_carried)

    note_tokens: int = setting(1_000, "a result of this size is a note")
    warning_tokens: int = setting(4_000, "a result of this size is a warning")
    error_tokens: int = setting(20_000, "a result of this size is an error")
    error_share: float = setting(0.25, "a result that takes this share of the window is an error")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        for results in grouped(self._large_results(analysis, session), lambda result: result.run.tool):
            results.sort(key=lambda result: -result.load.tokens)
            sources = [
                _Source(same_source, self._severity(analysis, same_source))
                for same_source in grouped(results, partial(_source_of, analysis))
            ]
            yield self._report(analysis, sources, len(results))

    def _large_results(self, analysis: Analysis, session: Session) -> Iterator[_Result]:
        smallest = min(self.note_tokens, self.warning_tokens, self.error_tokens)
        for thread in session.threads:
            seen = set()
            for run in tool_runs(analysis, thread):
                is_large = analysis.tokens(run.result, run.turn) >= smallest
                if is_large and (key := (run.tool, analysis.fingerprints.part(run.result))) not in seen:
                    seen.add(key)
                    result = _Result(run, load_of(analysis, run.turn, run.result))
                    if not self._is_noise(analysis, result):
                        yield result

    def explains(self, analysis: Analysis, run: ToolRun) -> bool:
        return analysis.tokens(run.result, run.turn) >= self.warning_tokens

    def _is_noise(self, analysis: Analysis, result: _Result) -> bool:
        """Leave a noisy result to `noisy-output`, unless it is an error here: that rule only warns."""
        is_warning = result.load.tokens >= self.warning_tokens and not self._error_thresholds(
            analysis, result
        )
        return is_warning and is_superseded(analysis, self, result.run)

    def _error_thresholds(self, analysis: Analysis, result: _Result) -> list[str]:
        """Return the names of the error thresholds that a result reaches."""
        tokens, window = result.load.tokens, analysis.window(result.run.turn)
        reached = ["error_tokens"] if tokens >= self.error_tokens else []
        return [*reached, "error_share"] if window and tokens >= self.error_share * window.size else reached

    def _severity(self, analysis: Analysis, results: list[_Result]) -> Severity:
        (run, load), errors = results[0], self._error_thresholds(analysis, results[0])
        if has_configured_thresholds(analysis.config, self.id, errors):
            return Severity.ERROR
        if not errors and load.tokens < self.warning_tokens:
            return Severity.NOTE
        stake = carrying(analysis, [result.load for result in results], control_over_result(analysis, run))
        severity = stake.severity(Severity.ERROR if errors else Severity.WARNING)
        configured = has_configured_thresholds(analysis.config, self.id, ["warning_tokens"])
        over_configured = configured and load.tokens >= self.warning_tokens
        return Severity.WARNING if over_configured and severity is Severity.NOTE else severity

    def _report(self, analysis: Analysis, sources: list[_Source], times: int) -> Finding:
        severity = min((source.severity for source in sources), key=lambda level: level.rank)
        worst = [source.results for source in sources if source.severity is severity]
        run, load = worst[0][0]
        if uses_agent(run.turn):  # A result on the last turn would not show the cost.
            run, load = next((result for result in worst[0] if result.load.turns > 1), worst[0][0])
        exact = analysis.meter(run.turn).exact
        tokens = carried = sum(
            result.load.tokens * result.load.turns for source in sources for result in source.results
        )
        evidence = [] if uses_agent(run.turn) else [f"it starts with {quote(run.result.text)}"]
        cost = None
        if severity is not Severity.NOTE:
            loads = [result.load for results in worst for result in results]
            stake = carrying(analysis, loads, control=None)
            tokens, cost = stake.tokens, stake.cost
            if uses_agent(run.turn):
                evidence += stake.evidence(
                    f"{len(loads):,} such results are" if len(loads) > 1 else "that is"
                )
                others = [
                    f"{run_name(other)} {amount(other_load.tokens, exact)}"
                    for (other, other_load), *_ in worst[1:]
                ]
                evidence += [f"other large results: {listed(others, _MOST_NAMED)}"] if others else []
        at_most = "up to " if _may_be_cleared(analysis, load) else ""
        return self.finding(
            run.turn,
            f"{run_name(run)} returned {amount(load.tokens, exact)} tokens,"
            f" kept in the context for {at_most}{plural(load.turns, 'turn')}",
            severity=severity,
            run=run,
            tokens=tokens,
            times=times,
            evidence=evidence,
            command=show_command(run.turn, run.result.partition),
            agent_fix=_agent_fix(analysis, run),
            cost=cost,
            extent=Extent(largest=load.tokens, exact=exact, shown=carried),
        )


def _source_of(analysis: Analysis, result: _Result) -> tuple[object, ...]:
    """An application fixes its tool. A coding agent's user fixes one file, or one kind of command."""
    run = result.run
    if not uses_agent(run.turn) or not run.call:
        return ()
    if control_over_result(analysis, run) is not Control.STEERED:
        return run.turn.thread, file_of(run.call) or run.call.text
    return run.turn.thread, is_mcp(run.tool) or tuple(target_of(run.call).split()[:2])


def _may_be_cleared(analysis: Analysis, load: Load) -> bool:
    """Say whether the client dropped unlogged content while this result was in the context."""
    turns = load.turn.thread.turns
    return any(analysis.size(turns[place]).shrank for span in load.spans for place in span[1:])


def _agent_fix(analysis: Analysis, run: ToolRun) -> str:
    if is_mcp(run.tool):
        return "Ask that MCP tool for less, or have a sub-agent call it and report back."
    if is_subagent_report(run):
        return SUBAGENT_REPORT_FIX
    if run.call and file_of(run.call):
        return "Split the file, or point the agent to the function or lines that it needs."
    if control_over_result(analysis, run) is Control.STEERED:
        return "In the agent's instructions, give a form of this call that prints less, such as a quiet flag."
    return "Name the files or lines that matter, or have a sub-agent read and report back."
