from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts.inventions import inventions
from ctxdbg.model import Event, Finding, Missing, Severity
from ctxdbg.rules.base import NotRun, Rule, diff_command
from ctxdbg.text import quote

_LISTED = 5


@dataclass(frozen=True)
class InventedFact(Rule):
    """A new summary holds an amount, a date or an identifier that nothing before it held.

    From then on the model takes it for something that was said. Another spelling of an earlier value
    is no invention, and neither is a count of things. Where the log lacks the system prompt, dates
    and paths are not judged, as they may come from there.

    Example: the user's budget is 5000, and the summary says "budget: 5500".
    """

    id = "invented-fact"
    severity = Severity.WARNING
    fix = "Copy amounts, dates and identifiers into the summary by code, or check them against the history."

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        for thread in analysis.trace.threads():
            for turn, summary, values in inventions(analysis, thread):
                more = f" and {len(values) - _LISTED:,} more" if len(values) > _LISTED else ""
                listed = ", ".join(quote(value, 40) for value in values[:_LISTED]) + more
                yield self.finding(
                    turn,
                    f"the new summary holds {listed}, which nothing before it held",
                    subject=values[0],
                    block=summary.block,
                    command=diff_command(turn),
                )
        partial = (turn for turn in analysis.trace.turns() if Missing.HISTORY in turn.call.request.missing)
        if any(Event.COMPACTED in analysis.step(turn).events for turn in partial):
            yield NotRun("the log lacks the start of the conversation", partly=True)
