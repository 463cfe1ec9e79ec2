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
    """A constraint from the user appears only in the middle of a long context.

    Models recall the start and the end of a context best. The rule is quiet if the key facts or recent
    turns repeat the constraint.

    Example: "never push to main" was said once, and now has 20,000 tokens of tool results on each side.
    """

    id = "buried-fact"
    group = "memory"
    severity = Severity.NOTE
    only_notes = True
    fix = "Repeat the user's constraints in a key-facts block, at the start or the end of the context."

    tokens: int = setting(LONG_CONTEXT, "the smallest context that is checked, in tokens")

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
            evidence=[f"{quote(other.fact.wording, 80)} is also only in the middle" for other in burials[1:]],
            block=copy.entry.part.block,
            command=("facts",),
        )
