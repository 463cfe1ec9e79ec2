from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.races import Collision, collisions
from ctxdbg.analysis.agents.team import teams
from ctxdbg.model import Finding, Severity
from ctxdbg.rules.agents.common import lasting, name, names, version_name
from ctxdbg.rules.base import Rule
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import quote

_CLAIM_FIX = "Make the claim one atomic step that fails when the task already has an owner."


@dataclass(frozen=True)
class WriteConflict(Rule):
    """Two agents write a key from the same version, or claim the same task, and both succeed.

    The second write silently undoes the first, and a task that is claimed twice is done twice. All
    is well if the store refuses the second, if both write the same value, or if the task was
    released in between. Where the trace does not show that both succeeded, it is only a note. State
    is read from the tool calls that `[state]` names.

    Example: two workers read version 3 of the plan, each adds its own step, and the store accepts
    both writes; the first worker's step is gone.
    """

    id = "write-conflict"
    severity = Severity.ERROR
    fix = (
        "Have the store refuse a write whose expected version is not the current one; then reread and retry."
    )
    compares_turns = False

    def check(self, analysis: Analysis) -> Iterator[Finding]:
        yield from one_per_subject(
            self._report(collision) for team in teams(analysis) for collision in collisions(analysis, team)
        )

    def _report(self, collision: Collision) -> Finding:
        first, second, confirmed, base = collision
        both, key = names([first.deed.agent, second.deed.agent]), quote(second.key, 40)
        act = f"write {key} from {version_name(base, 'the same value')}" if base else f"claim task {key}"
        ending = ", and both succeed" if confirmed else "; the trace does not show whether both succeed"
        return self.finding(
            second.deed.turn,
            f"{both} both {act}{ending}",
            severity=Severity.ERROR if confirmed else Severity.NOTE,
            subject=lasting(second.key) if base else "a task claimed twice",
            tool=second.deed.tool,
            evidence=[
                f"{name(one.deed.agent)} {f'writes {quote(one.value, 40)}' if base else 'claims it'}"
                f" at turn {one.deed.turn.number}"
                for one in (first, second)
            ],
            block=second.deed.block,
            command=("show", f"turn{second.deed.turn.number}"),
            fix="" if base else _CLAIM_FIX,
        )
