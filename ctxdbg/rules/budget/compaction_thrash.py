from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.runs import ToolRun, result_tokens, tool_runs
from ctxdbg.model import Event, Extent, Finding, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, diff_command, setting
from ctxdbg.rules.common import filling, run_name
from ctxdbg.rules.grouping import Grouping, earliest_first
from ctxdbg.support.text.display import amount, enumerated, plural

_MOSTLY = 0.5
_MOST_NAMED = 2
_REREAD_FIX = "Keep the important content of those results in the summary, or keep the newest results whole."
_AGENT_FIX = (
    "Start a new session with a smaller task, and have the agent read parts of files, not whole ones."
)


@dataclass(frozen=True)
class CompactionThrash(Rule[Finding]):
    """The history is compacted again and again within a few turns.

    Each compaction costs a model call, breaks the cache and loses more detail. It happens when a compaction
    frees too little, or when the model fetches again what was dropped. The finding says which.

    Example: the summary is written at 8,000 tokens and leaves 7,400, so turns 12, 14 and 16 all compact.
    """

    id = "compaction-thrash"
    group = "budget"
    severity = Severity.WARNING
    fix = "Compact to about half the size that triggers a compaction, and limit what one turn may add."
    grouping = Grouping(earliest_first)

    compactions: int = setting(3, "warn when this many compactions happen close together")
    turns: int = setting(10, "those compactions must all be within this many turns")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        runs = [run for thread in session.threads for run in self._runs(analysis, thread)]
        if not runs:
            return
        run = min(runs, key=lambda run: run[-1].order)
        turn, size = run[-1], analysis.size(run[-1])
        numbers = ", ".join(str(member.number) for member in run)
        message = (
            f"the history was compacted {plural(len(run), 'time')} in quick succession (turns {numbers})"
        )
        cause = f"the last compaction left {amount(size.total, size.exact)} tokens; {filling(analysis, turn)}"
        if refill := _refill(analysis, run):
            message += ", because the model read the same results again"
            tokens = amount(result_tokens(analysis, refill), analysis.meter(turn).exact)
            cause = f"{tokens} tokens were read again: {enumerated(map(run_name, refill), _MOST_NAMED)}"
        yield self.finding(
            turn,
            message,
            subject="compaction",
            tokens=sum(analysis.size(run[-1]).total for run in runs),
            times=len(runs),
            evidence=[cause],
            command=diff_command(turn),
            fix=_REREAD_FIX if refill else "",
            agent_fix=_AGENT_FIX,
            extent=Extent(len(runs)),
        )

    def _runs(self, analysis: Analysis, thread: Thread) -> Iterator[tuple[Turn, ...]]:
        depth: dict[Turn | None, int] = {None: 0}
        latest: dict[Turn | None, tuple[Turn, ...]] = {None: ()}
        for turn in thread.turns:
            retried = Event.RETRIED in turn.events
            depth[turn], latest[turn] = depth[turn.previous] + (not retried), latest[turn.previous]
            if not retried and Event.COMPACTED in analysis.step(turn).events:
                run = latest[turn] = (*latest[turn], turn)[-max(self.compactions, 1) :]
                if len(run) >= self.compactions and depth[turn] - depth[run[0]] < self.turns:
                    yield run


def _refill(analysis: Analysis, compactions: tuple[Turn, ...]) -> list[ToolRun]:
    """Return the calls made again between the compactions, if they are most of what grew back."""
    first, last = compactions[0], compactions[-1]
    made: set[int] = set()
    again = []
    for run in tool_runs(analysis, last.thread):
        if run.call and run.turn.order < last.order:
            call = analysis.fingerprints.block(run.call)
            if call in made and run.turn.order > first.order:
                again.append(run)
            made.add(call)
    between = (turn for turn in last.lineage() if first.order < turn.order < last.order)
    grown = sum(analysis.tokens(part, turn) for turn in between for part in analysis.step(turn).arrived)
    return again if result_tokens(analysis, again) >= _MOSTLY * grown else []
