from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.stays import Stay, stay_of
from ctxdbg.analysis.tool_runs import tool_runs
from ctxdbg.model import Finding, Severity
from ctxdbg.rules.base import Rule, setting
from ctxdbg.text import amount, plural, quote


@dataclass(frozen=True)
class BloatedOutput(Rule):
    """A tool returns far more than the model needs.

    A result is paid for again on every later turn, and it pushes what matters towards the middle of
    the context. There is one finding for each tool, ranked by size × turns carried. It is a note,
    a warning or an error by the size of the largest result.

    Example: `search_inventory` returns all 300 rows with every column, 7,000 tokens, and the
    model uses three of them.
    """

    id = "bloated-output"
    severity = Severity.WARNING
    fix = (
        "Return the totals and the first rows, with only the fields that the model uses; let it ask for more."
    )
    compares_turns = False

    note_tokens: int = setting(1_000, "a result of this size is a note")
    warning_tokens: int = setting(4_000, "a result of this size is a warning")
    error_tokens: int = setting(20_000, "a result of this size is an error")
    error_share: float = setting(0.25, "so is one that takes this share of the window")

    def check(self, analysis: Analysis) -> Iterator[Finding]:
        large: defaultdict[str, dict[int, Stay]] = defaultdict(dict)
        smallest = min(self.note_tokens, self.warning_tokens, self.error_tokens)
        for thread in analysis.trace.threads():
            for run in tool_runs(analysis, thread):
                if analysis.tokens(run.result, run.turn) >= smallest:
                    stay = stay_of(analysis, thread, run.result)
                    large[run.tool][id(stay)] = stay
        for tool, results in large.items():
            yield self._report(analysis, tool, list(results.values()))

    def _report(self, analysis: Analysis, tool: str, results: list[Stay]) -> Finding:
        graded = [(self._severity(analysis, stay), stay) for stay in results]
        severity = min((grade for grade, _ in graded), key=lambda grade: grade.rank)
        first = min((stay for grade, stay in graded if grade is severity), key=lambda stay: stay.first.order)
        exact = analysis.meter(first.first).exact
        size = amount(first.tokens, exact)
        carried = sum(stay.carried for stay in results)
        evidence = [f"it starts {quote(first.part.text)}"]
        if len(results) > 1:
            largest = max(results, key=lambda stay: stay.tokens)
            evidence.append(
                f"{len(results):,} large results cost {amount(carried, exact)} tokens over all turns;"
                f" the largest has {amount(largest.tokens, exact)}"
            )
        return self.finding(
            first.first,
            f"{tool} returned {size} tokens, carried for {plural(first.turns, 'turn')}",
            severity=severity,
            tool=tool,
            tokens=carried,
            times=len(results),
            evidence=evidence,
            block=first.part.block,
            command=("show", f"turn{first.first.number}", "--partition", first.part.partition),
        )

    def _severity(self, analysis: Analysis, stay: Stay) -> Severity:
        window = analysis.window(stay.first)
        if stay.tokens >= self.error_tokens or (window and stay.tokens >= self.error_share * window.size):
            return Severity.ERROR
        return Severity.WARNING if stay.tokens >= self.warning_tokens else Severity.NOTE
