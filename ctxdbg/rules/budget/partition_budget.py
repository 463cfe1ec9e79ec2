from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.budgets import CapUse, cap_uses
from ctxdbg.config.schema import Cap
from ctxdbg.model import Extent, Finding, Partition, Session, Severity, Turn
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.common import NO_WINDOW, SAFE_TRIMMING, coverage, earliest
from ctxdbg.rules.grouping import Grouping, earliest_first, most_tokens, peak_and_where_else
from ctxdbg.support.text.display import amount

_OLDER_TURNS = f"Summarise the older turns, keeping the key facts. {SAFE_TRIMMING}"
_AGENT_FIX = "Compact or start a new session sooner, or raise the budget under [budgets]."
_FIXES = {
    "retrieval": "Retrieve fewer and shorter chunks, and replace the last turn's instead of adding to them.",
    "tools": "Offer only the tools that this step needs, and shorten their descriptions.",
    "tool_results": "Return less from tools, and replace old results with one line each, keeping their ids.",
    "reasoning": "Leave out the reasoning of earlier user turns, unless the provider needs it back.",
    **dict.fromkeys(("history", "user", "assistant", "tool_calls"), _OLDER_TURNS),
}


@dataclass(frozen=True)
class PartitionBudget(Rule[Finding]):
    """A part of the context is larger than its budget.

    `[budgets]` in the configuration limits a partition, or `history` as a whole, to a number of tokens or a
    share of the usable window. By default only retrieval has a limit.

    Example: with `history = "55%"` and a usable window of 100,000, the history reaches 58,000 tokens on
    turn 30.
    """

    id = "partition-budget"
    group = "budget"
    severity = Severity.WARNING
    fix = "Shorten that partition before the call, or raise its budget under [budgets]."
    revision = 2
    compares_turns = False
    grouping = Grouping(earliest_first, most_tokens, peak_and_where_else, lasting=True)

    retrieval_share: float = setting(0.2, "retrieval's share of the usable window, unless [budgets] sets one")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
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

    def _report(self, analysis: Analysis, uses: dict[Turn, CapUse]) -> Finding:
        turn, top = earliest(uses), max(uses, key=lambda other: uses[other].tokens)
        use, exact = uses[turn], analysis.size(turn).exact_partitions
        share = f" ({100 * use.cap.share:g}% of the usable window)" if use.cap.share is not None else ""
        return self.finding(
            turn,
            f"the {use.name} partition has {amount(use.tokens, exact)} tokens, over its budget of"
            f" {use.limit:,}{share}",
            subject=use.name,
            tokens=uses[top].tokens - (uses[top].limit or 0),
            fix=_FIXES.get(use.name, ""),
            agent_fix=_AGENT_FIX,
            extent=Extent(len(uses), uses[top].tokens, analysis.size(top).exact_partitions, shown=use.tokens),
        )
