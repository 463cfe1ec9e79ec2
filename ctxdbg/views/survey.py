"""All that `agents` shows of one session."""

from dataclasses import dataclass

from ctxdbg.agents.accesses import Access
from ctxdbg.agents.background import Broadcast, broadcasts
from ctxdbg.agents.shared_state import StateKey, shared_state
from ctxdbg.agents.team import Team, team_of
from ctxdbg.analysis.core import Analysis
from ctxdbg.cost.prices import Cost
from ctxdbg.model import Session, Thread
from ctxdbg.views.tree import Node, tree, whole_cost

_LEAST_TAXED = 100


@dataclass(frozen=True)
class Survey:
    team: Team
    nodes: list[Node]
    broadcasts: list[Broadcast]
    keys: list[StateKey]
    claims: dict[str, list[Access]]

    @property
    def calls(self) -> int:
        return sum(len(node.thread.turns) for node in self.nodes)

    @property
    def total(self) -> int:
        return sum(node.total for node in self.nodes)

    @property
    def total_exact(self) -> bool:
        return all(node.total_exact for node in self.nodes)

    @property
    def cost(self) -> Cost | None:
        return whole_cost([node.cost for node in self.nodes])

    @property
    def tax(self) -> int:
        return sum(broadcast.tax for broadcast in self.broadcasts)


def survey(analysis: Analysis, session: Session, root: Thread | None = None) -> Survey:
    """With a `root`, keep only it, the agents below it, and the background and state that they touch."""
    team = team_of(analysis, session)
    nodes, state = tree(analysis, team, root), shared_state(analysis, team)
    shown = {node.thread for node in nodes}
    shared = broadcasts(analysis, team, _LEAST_TAXED) if len(team.agents) > 1 else []
    touched = {access.key for access in state.accesses.values() if access.action.agent in shown}
    return Survey(
        team,
        nodes,
        [broadcast for broadcast in shared if not shown.isdisjoint(broadcast.copies)],
        [key for key in state.keys.values() if key.name in touched],
        {task: claims for task, claims in state.claims.items() if task in touched},
    )
