from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.lifetimes import Lifetime, lifetime_of
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.rules.base import Rule, setting
from ctxdbg.rules.merging import Case, grouped, joined, times_of, worst_case
from ctxdbg.text.display import amount, plural, quote
from ctxdbg.tools.runs import tool_runs


@dataclass(frozen=True)
class BloatedOutput(Rule[Case]):
    """A tool returns far more than the model needs.

    A result is paid for again on every later turn, and it pushes what matters towards the middle of
    the context. There is one finding for each tool, ranked by size × turns carried. It is a note,
    a warning or an error by the size of the largest result.

    Example: `search_inventory` returns all 300 rows with every column, 7,000 tokens, and the
    model uses three of them.
    """

    id = "bloated-output"
    group = "tools"
    severity = Severity.WARNING
    fix = (
        "Return the totals and the first rows, with only the fields that the model uses; let it ask for more."
    )
    compares_turns = False

    note_tokens: int = setting(1_000, "a result of this size is a note")
    warning_tokens: int = setting(4_000, "a result of this size is a warning")
    error_tokens: int = setting(20_000, "a result of this size is an error")
    error_share: float = setting(0.25, "so is one that takes this share of the window")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Case]:
        large: defaultdict[str, dict[int, Lifetime]] = defaultdict(dict)
        smallest = min(self.note_tokens, self.warning_tokens, self.error_tokens)
        for thread in session.threads:
            for run in tool_runs(analysis, thread):
                if analysis.tokens(run.result, run.turn) >= smallest:
                    lifetime = lifetime_of(analysis, thread, run.result)
                    large[run.tool][id(lifetime)] = lifetime
        for tool, results in large.items():
            yield self._report(analysis, tool, list(results.values()))

    def merge(self, hits: Sequence[Case]) -> Iterator[Finding]:
        for cases in grouped(hits):
            worst, results = worst_case(cases), times_of(cases)
            carried = amount(sum(case.finding.tokens for case in cases), worst.exact)
            largest = amount(max(case.largest for case in cases), worst.exact)
            total = (
                f"{results:,} large results cost {carried} tokens over all turns; the largest has {largest}"
            )
            yield joined(worst, cases, [total] * (results > 1), times=results)

    def _report(self, analysis: Analysis, tool: str, results: list[Lifetime]) -> Case:
        graded = [(self._severity(analysis, lifetime), lifetime) for lifetime in results]
        severity = min((grade for grade, _ in graded), key=lambda grade: grade.rank)
        first = min(
            (lifetime for grade, lifetime in graded if grade is severity),
            key=lambda lifetime: lifetime.first.order,
        )
        exact = analysis.meter(first.first).exact
        size = amount(first.tokens, exact)
        carried = sum(lifetime.carried for lifetime in results)
        evidence = [f"it starts {quote(first.part.text)}"]
        finding = self.finding(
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
        return Case(finding, largest=max(lifetime.tokens for lifetime in results), exact=exact)

    def _severity(self, analysis: Analysis, lifetime: Lifetime) -> Severity:
        window = analysis.window(lifetime.first)
        if lifetime.tokens >= self.error_tokens or (
            window and lifetime.tokens >= self.error_share * window.size
        ):
            return Severity.ERROR
        return Severity.WARNING if lifetime.tokens >= self.warning_tokens else Severity.NOTE
