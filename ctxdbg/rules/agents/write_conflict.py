from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.accesses import Access
from ctxdbg.analysis.agents.shared_state import Version, shared_state
from ctxdbg.analysis.agents.team import Team, several_agents
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.rules.agents.common import name, names, version_name
from ctxdbg.rules.base import Rule, show_command
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.volatile import without_random_ids

_CLAIM_FIX = "Make the claim one atomic step that fails when the task already has an owner."


class Collision(NamedTuple):
    first: Access
    second: Access
    confirmed: bool
    """Both are known to have succeeded."""
    base: Version | None = None
    """None for claims."""


@dataclass(frozen=True)
class WriteConflict(Rule[Finding]):
    """Two agents write a key from the same version, or claim the same task, and both succeed.

    The second write silently undoes the first, and a task that is claimed twice is done twice. It is a note
    if the trace does not show that both succeeded. `[state]` in the configuration names the tools that read
    and write state.

    Example: two workers read version 3 of the plan and each adds a step. The store accepts both writes, so
    the first step is lost.
    """

    id = "write-conflict"
    group = "agents"
    severity = Severity.ERROR
    fix = "Make the store refuse a write that is based on an old version. Then read again and retry."
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        if team := several_agents(analysis, session):
            yield from map(self._report, collisions(analysis, team))

    def _report(self, collision: Collision) -> Finding:
        first, second, confirmed, base = collision
        both, key = names([first.action.agent, second.action.agent]), quote(second.key, 40)
        act = f"write {key} from {version_name(base, 'the same value')}" if base else f"claim task {key}"
        ending = ", and both succeed" if confirmed else "; the trace does not show whether both succeed"
        return self.finding(
            second.action.turn,
            f"{both} both {act}{ending}",
            severity=Severity.ERROR if confirmed else Severity.NOTE,
            subject=without_random_ids(second.key) if base else "a task claimed twice",
            tool=second.action.tool,
            evidence=[
                f"{name(access.action.agent)} {f'writes {quote(access.value, 40)}' if base else 'claims it'}"
                f" at turn {access.action.turn.number}"
                for access in (first, second)
            ],
            block=second.action.block,
            command=show_command(second.action.turn),
            fix="" if base else _CLAIM_FIX,
        )


def collisions(analysis: Analysis, team: Team) -> Iterator[Collision]:
    state = shared_state(analysis, team)
    for key in state.keys.values():
        first_from: dict[Version, tuple[Version, Access]] = {}
        for version in key.versions:
            if version.write and version.base:
                rival, write = first_from.setdefault(version.base, (version, version.write))
                if write.action.agent is not version.write.action.agent and rival.value != version.value:
                    yield Collision(write, version.write, rival.confirmed and version.confirmed, version.base)
                if version.confirmed and not rival.confirmed:
                    first_from[version.base] = version, version.write
    for claims in state.claims.values():
        yield from _double_claims(claims)


def _double_claims(claims: list[Access]) -> Iterator[Collision]:
    holder: Access | None = None
    for claim in claims:
        if claim.outcome is AccessOutcome.REFUSED:
            continue
        if claim.verb is Verb.RELEASE:
            holder = None
            continue
        if holder and holder.action.agent is not claim.action.agent:
            yield Collision(holder, claim, holder.outcome is claim.outcome is AccessOutcome.SUCCEEDED)
        if holder is None or holder.outcome is not AccessOutcome.SUCCEEDED:
            holder = claim
