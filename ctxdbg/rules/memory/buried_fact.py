from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts.locate import LONG_CONTEXT, BuriedCopy, first_buried
from ctxdbg.model import Finding, Session, Severity, Turn
from ctxdbg.rules.base import Rule, setting
from ctxdbg.rules.grading import Control, control_over
from ctxdbg.support.text.display import amount, quote


@dataclass(frozen=True)
class BuriedFact(Rule[Finding]):
    """A constraint's only copy lies in the middle half of a long context.

    Models recall the start and the end of a context best. It does not fire when the key facts or
    recent turns repeat the constraint. A thread gets one finding, at the first turn that buries one.
    A coding agent's sub-agents get none, because the user does not write their tasks.

    Example: "never push to main" was said once, and 20,000 tokens of tool results now stand on each
    side of it.
    """

    id = "buried-fact"
    group = "memory"
    severity = Severity.NOTE
    only_notes = True
    fix = "Repeat the user's constraints in a key-facts block, at the start or the end of the context."

    tokens: int = setting(LONG_CONTEXT, "a context of this size is long")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        for thread in session.threads:
            if control_over(thread.turns[0], Control.STEERED) is Control.NONE:
                continue
            if buried := first_buried(analysis, thread, self.tokens):
                yield self._report(analysis, *buried)

    def _report(self, analysis: Analysis, turn: Turn, burials: list[BuriedCopy]) -> Finding:
        (fact, copy), size = burials[0], analysis.size(turn)
        return self.finding(
            turn,
            f"{quote(fact.wording, 80)}, said at turn {fact.stated.number}, appears only in the middle"
            f" of the context ({copy.depth():.0%} into {amount(size.total, size.exact)} tokens)",
            subject=fact.value,
            evidence=[f"{quote(other.fact.wording, 80)} is buried too" for other in burials[1:]],
            block=copy.entry.part.block,
            command=("facts",),
        )
