from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.model import Event, Finding, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, diff_command, setting
from ctxdbg.rules.common import filling
from ctxdbg.rules.merging import Case, first_case, joined, spread, times_of
from ctxdbg.text.display import amount, plural


@dataclass(frozen=True)
class CompactionThrash(Rule[Case]):
    """The history is compacted again and again.

    Each compaction costs a model call, breaks the cache, and summarises the last summary, so details
    wear away. It happens when a compaction frees too little. Turns are counted along one line of the
    conversation, without retries and rewound turns.

    Example: the summary is written at 8,000 tokens and leaves 7,400, so turns 12, 14 and 16 all
    compact.
    """

    id = "compaction-thrash"
    group = "budget"
    severity = Severity.WARNING
    fix = "Compact down to well below the trigger, such as half of it, and cap what a single turn may add."

    compactions: int = setting(3, "this many compactions")
    turns: int = setting(10, "within this many turns")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Case]:
        runs = [run for thread in session.threads for run in self._runs(analysis, thread)]
        if not runs:
            return
        run = min(runs, key=lambda run: run[-1].order)
        turn, size = run[-1], analysis.size(run[-1])
        numbers = ", ".join(str(member.number) for member in run)
        finding = self.finding(
            turn,
            f"the history was compacted {plural(len(run), 'time')} in short order (turns {numbers})",
            subject="compaction",
            tokens=sum(analysis.size(run[-1]).total for run in runs),
            times=len(runs),
            evidence=[
                f"the last one left {amount(size.total, size.exact)} tokens, {filling(analysis, turn)}",
            ],
            command=diff_command(turn),
        )
        yield Case(finding, len(runs))

    def merge(self, hits: Sequence[Case]) -> Iterator[Finding]:
        if hits:
            yield joined(first_case(hits), hits, spread(hits), times=times_of(hits))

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
