from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.loops import cycles, refetches, repeats
from ctxdbg.analysis.tool_runs import ToolRun
from ctxdbg.model import Finding, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, diff_command, setting
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import plural, quote


@dataclass(frozen=True)
class RepeatedCall(Rule):
    """The model calls a tool again for what it has had already.

    The same call gives the same result three times, a cycle of two to five calls goes round again,
    or a query is run again because its result was dropped from the context. Results that differ only
    in a request id, a timestamp or a latency are the same. It holds back when the results change, as
    in polling, and when something was done in between, as when tests are run after each edit.
    Calls that fail are left to `repeated-failure`.

    Example: `search_orders({"user": "u7"})` returns the same two orders on turns 4, 5 and 6.
    """

    id = "repeated-call"
    severity = Severity.WARNING
    fix = "Answer a repeated call with a line that points to the earlier result, and cap the steps of a turn."

    calls: int = setting(3, "this many identical calls with the same result are a warning")
    rounds: int = setting(2, "so is a cycle of calls that goes round this many times")

    def check(self, analysis: Analysis) -> Iterator[Finding]:
        threads = analysis.trace.threads()
        return one_per_subject(finding for thread in threads for finding in self._in_thread(analysis, thread))

    def _in_thread(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        explained: set[int] = set()
        for earlier, drop, run in refetches(analysis, thread):
            explained.add(id(run))
            yield self._refetched(analysis, earlier, drop, run)
        for runs in cycles(analysis, thread, max(self.rounds, 2)):
            if explained.isdisjoint(map(id, runs)):
                yield self._cycle(analysis, runs)
            explained.update(map(id, runs))
        for runs in repeats(analysis, thread):
            if len(runs) >= max(self.calls, 2) and explained.isdisjoint(map(id, runs)):
                yield self._repeated(analysis, runs)

    def _repeated(self, analysis: Analysis, runs: list[ToolRun]) -> Finding:
        decisive = runs[max(self.calls, 2) - 1]
        return self.finding(
            decisive.turn,
            f"{decisive.tool} gave the same result to the same call {len(runs):,} times,"
            f" from turn {runs[0].turn.number} on",
            tool=decisive.tool,
            tokens=_tokens(analysis, runs[1:]),
            times=len(runs),
            evidence=[_exchange(decisive)],
            block=decisive.result.block,
            command=("show", f"turn{decisive.turn.number}", "--partition", "tool_calls"),
        )

    def _cycle(self, analysis: Analysis, runs: list[ToolRun]) -> Finding:
        length = len(runs) // max(self.rounds, 2)
        tools = [run.tool for run in runs[:length]]
        return self.finding(
            runs[-1].turn,
            f"a cycle of {plural(length, 'call')} repeats with the same results,"
            f" from turn {runs[0].turn.number} on: {' → '.join(tools)}",
            subject=f"cycle of {', '.join(sorted(set(tools)))}",
            tool=min(tools),
            tokens=_tokens(analysis, runs[length:]),
            block=runs[-1].result.block,
            command=("show", f"turn{runs[-1].turn.number}", "--partition", "tool_calls"),
        )

    def _refetched(self, analysis: Analysis, earlier: ToolRun, drop: Turn, run: ToolRun) -> Finding:
        return self.finding(
            run.turn,
            f"{run.tool} was called again for a result that it gave at turn {earlier.turn.number}"
            f" and that was dropped at turn {drop.number}",
            subject=f"{run.tool} after a drop",
            tool=run.tool,
            tokens=_tokens(analysis, [run]),
            evidence=[_exchange(run)],
            block=run.result.block,
            command=diff_command(drop),
            fix="When a result is dropped, keep what was learnt from it in the summary or the key facts.",
        )


def _tokens(analysis: Analysis, runs: list[ToolRun]) -> int:
    return sum(analysis.tokens(run.result, run.turn) for run in runs)


def _exchange(run: ToolRun) -> str:
    return f"{quote(run.call.text if run.call else '')} gives {quote(run.result.text)}"
