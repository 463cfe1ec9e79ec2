from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.budgets import CapUse, cap_uses
from ctxdbg.analysis.windows import listed_window
from ctxdbg.config.schema import Cap
from ctxdbg.model import Finding, Partition, Session, Severity, Turn
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.common import NO_WINDOW, SAFE_TRIMMING, coverage, earliest
from ctxdbg.rules.merging import Case, first_case, grouped, joined, spread
from ctxdbg.rules.stakes import uses_agent
from ctxdbg.support.text.display import amount

_OLDER_TURNS = f"Summarise the older turns, keeping the key facts. {SAFE_TRIMMING}"
_AGENT_FIX = "Compact or start afresh sooner, or raise the cap under [budgets]."
_FIXES = {
    "retrieval": "Retrieve fewer and shorter chunks, and replace the last turn's instead of adding to them.",
    "tools": "Offer only the tools that this step needs, and shorten their descriptions.",
    "tool_results": "Return less from tools, and replace old results with one line each, keeping their ids.",
    "reasoning": "Leave out the reasoning of earlier user turns, unless the provider needs it back.",
    **dict.fromkeys(("history", "user", "assistant", "tool_calls"), _OLDER_TURNS),
}


@dataclass(frozen=True)
class PartitionBudget(Rule[Case]):
    """A partition takes more than its budget.

    `[budgets]` in the configuration gives a partition, or `history` as a whole, a cap in tokens or as a
    share of the usable window. Without one, only retrieval is capped. There is one finding for each cap.

    Example: with `history = "55%"` and a usable window of 100,000, the history reaches 58,000
    tokens on turn 30.
    """

    id = "partition-budget"
    group = "budget"
    severity = Severity.WARNING
    fix = "Shorten that partition before the call, or raise its cap under [budgets]."
    revision = 2
    compares_turns = False

    retrieval_share: float = setting(0.2, "retrieval's share of the usable window, unless [budgets] sets one")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Case | Coverage]:
        configured = analysis.config.budgets
        with_default = {Partition.RETRIEVAL.value: Cap(share=self.retrieval_share), **configured}
        over: defaultdict[str, dict[Turn, CapUse]] = defaultdict(dict)
        judged = unjudged = 0
        for turn in session.turns_by_thread():
            caps = with_default if Partition.RETRIEVAL in analysis.size(turn).partitions else configured
            for use in cap_uses(analysis, turn, caps) if caps else ():
                judged += use.limit is not None
                unjudged += use.limit is None
                if use.over:
                    over[use.name][turn] = use
        yield coverage(NO_WINDOW, judged, unjudged)
        for uses in over.values():
            yield self._report(analysis, uses)

    def merge(self, hits: Sequence[Case]) -> Iterator[Finding]:
        for cases in grouped(hits):
            first, top = first_case(cases), max(cases, key=lambda case: case.largest)
            peak = [f"it peaks at {amount(top.largest, top.exact)}"] * (top.largest > first.shown)
            yield joined(first, cases, [*peak, *spread(cases)], tokens=top.finding.tokens)

    def _report(self, analysis: Analysis, uses: dict[Turn, CapUse]) -> Case:
        turn, top = earliest(uses), max(uses, key=lambda other: uses[other].tokens)
        use, exact = uses[turn], analysis.size(turn).exact_partitions
        share = f" ({100 * use.cap.share:g}% of the usable window)" if use.cap.share is not None else ""
        finding = self.finding(
            turn,
            f"{use.name} holds {amount(use.tokens, exact)} tokens, over its cap of {use.limit:,}{share}",
            subject=use.name,
            tokens=uses[top].tokens - (uses[top].limit or 0),
            fix=_AGENT_FIX if uses_agent(turn) else _FIXES.get(use.name, ""),
            revision=_revision(analysis, top, uses[top]),
        )
        return Case(finding, len(uses), uses[top].tokens, analysis.size(top).exact_partitions, use.tokens)


def _revision(analysis: Analysis, turn: Turn, use: CapUse) -> int:
    """Revision 2 added shares of a window that is learned from the client."""
    window = analysis.window(turn)
    return 1 if use.within(window and listed_window(turn, window, analysis.config)).over else 2
