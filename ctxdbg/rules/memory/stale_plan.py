from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Part, memoized
from ctxdbg.analysis.plans import Plan, claims, does, plan_in, says_done
from ctxdbg.analysis.tool_runs import ToolRun, tool_runs
from ctxdbg.model import Event, Finding, Partition, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, setting
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import quote

_LONGEST_REPORT = 500
"""Characters. A longer tool result is data, and no report of what the tool did."""


class _Sign(NamedTuple):
    turn: Turn
    position: int
    evidence: str


@dataclass(frozen=True)
class StalePlan(Rule):
    """A plan still lists a step as open, several turns after the context shows it done.

    The model trusts the plan, and does the step again or never finishes. A plan is a checklist or a
    JSON list with statuses, in the prompt, in a message of the application's, or in the arguments of
    a to-do tool; only the newest counts. A step is done when the model or a tool says so in the
    step's own words, or when a tool of that very name has worked.

    Example: the model says "I have booked the flight" at turn 3, and at turn 7 the system prompt
    still has "- [ ] Book the flight".
    """

    id = "stale-plan"
    severity = Severity.WARNING
    fix = "Update the plan in code when a step's tool succeeds, and render it anew for each request."

    turns: int = setting(3, "a step may stay open for this many turns after it was done")

    def check(self, analysis: Analysis) -> Iterator[Finding]:
        threads = analysis.trace.threads()
        return one_per_subject(finding for thread in threads for finding in self._in_thread(analysis, thread))

    def _in_thread(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        runs: defaultdict[Turn, list[ToolRun]] = defaultdict(list)
        for run in tool_runs(analysis, thread):
            runs[run.turn].append(run)
        holder: Part | None = None
        done: dict[str, _Sign] = {}
        for position, turn in enumerate(t for t in thread.turns if Event.REWOUND not in t.events):
            holder = _newest_plan(analysis, turn, holder)
            steps = [step for step, is_open in _plan(analysis, holder).items() if is_open] if holder else []
            done = {step: done[step] for step in steps if step in done}
            for step, evidence in (
                _signs(analysis, turn, runs[turn], steps) if steps and turn.previous else ()
            ):
                done[step] = _Sign(turn, position, evidence)
            for step, sign in done.items():
                if holder and position - sign.position == self.turns:
                    yield self._report(turn, holder, step, sign)

    def _report(self, turn: Turn, holder: Part, step: str, sign: _Sign) -> Finding:
        return self.finding(
            turn,
            f"the plan still lists {quote(step)} as open, though turn {sign.turn.number} shows it done",
            subject=f"plan in {holder.block.name or holder.partition}",
            evidence=[sign.evidence],
            block=holder.block,
            command=("show", f"turn{turn.number}", "--partition", holder.partition),
        )


@memoized
def _plan(_analysis: Analysis, part: Part) -> Plan:
    return plan_in(part)


def _newest_plan(analysis: Analysis, turn: Turn, holder: Part | None) -> Part | None:
    step = analysis.step(turn)
    newest = next((part for part in reversed(step.arrived) if _plan(analysis, part)), None)
    return newest or (None if holder in step.left else holder)


def _signs(
    analysis: Analysis, turn: Turn, runs: list[ToolRun], steps: list[str]
) -> Iterator[tuple[str, str]]:
    """Yield each step that this turn's new text shows done, with the evidence."""
    worked = [run for run in runs if run.error is None]
    texts = [part.text for part in analysis.step(turn).added if part.partition is Partition.ASSISTANT]
    texts += [run.result.text for run in worked if len(run.result.text) <= _LONGEST_REPORT]
    for clause, words in (claim for text in texts for claim in claims(text)):
        yield from ((step, quote(clause, 100)) for step in steps if says_done(clause, words, step))
    for run in worked:
        evidence = f"{run.tool} returned {quote(run.result.text)}"
        yield from ((step, evidence) for step in steps if does(run.tool, step))
