"""`agents`: a session's agents as a tree, the text that several were given, and their shared state."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.agents.accesses import Access
from ctxdbg.analysis.agents.background import Broadcast, broadcasts
from ctxdbg.analysis.agents.origins import Arrival, Received, received
from ctxdbg.analysis.agents.shared_state import StateKey, Version, shared_state
from ctxdbg.analysis.agents.team import HandOff, Team, team_of
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.tools.runs import UNNAMED
from ctxdbg.model import Part, Session, Size, Thread, Verdict
from ctxdbg.pipeline.verdicts import only_on, run_rules
from ctxdbg.rules import all_rules
from ctxdbg.views.cost import spending
from ctxdbg.views.turns import CallTotals, TraceView, trace_view

__all__ = [
    "Access",
    "AgentsView",
    "Broadcast",
    "Node",
    "StateKey",
    "Survey",
    "Version",
    "agents_view",
    "survey",
]

_SHORTEST_BROADCAST = 100


class Fetch(NamedTuple):
    tool: str
    results: int
    tokens: int


class Node(Struct, frozen=True):
    thread: Thread
    parent: Thread | None
    depth: int
    last: bool
    """True if no sibling follows it."""
    is_agent: bool
    started_by: HandOff | None
    task: Part | None
    peak: Size
    totals: CallTotals
    handed: int | None
    """The tokens that it was given. None if the log starts after its task."""
    fetches: list[Fetch]
    exact: bool
    """True if `handed` and `fetched` are exact counts."""

    @property
    def fetched(self) -> int:
        return sum(fetch.tokens for fetch in self.fetches)


class Survey(Struct, frozen=True):
    """All that is shown of one session."""

    session: Session
    agents: int
    nodes: list[Node]
    totals: CallTotals
    broadcasts: list[Broadcast]
    keys: list[StateKey]
    claims: dict[str, list[Access]]

    @property
    def tax(self) -> int:
        return sum(broadcast.tax for broadcast in self.broadcasts)


class AgentsView(Struct, frozen=True):
    trace: TraceView
    surveys: list[Survey]
    verdict: Verdict


def agents_view(analysis: Analysis, roots: Sequence[Session | Thread]) -> AgentsView:
    surveys = [survey(analysis, root) for root in roots]
    turns = [turn for each in surveys for node in each.nodes for turn in node.thread.turns]
    sessions = dict.fromkeys(turn.session for turn in turns)
    rules = [name for name, rule in all_rules().items() if rule.group == "agents"]
    verdict = only_on(run_rules(analysis, rules, sessions), {turn.order for turn in turns})
    return AgentsView(trace_view(analysis.trace), surveys, verdict)


def survey(analysis: Analysis, root: Session | Thread) -> Survey:
    """If `root` is a thread, cover only that thread and the agents below it."""
    session, top = (root.session, root) if isinstance(root, Thread) else (root, None)
    team = team_of(analysis, session)
    nodes, state = _tree(analysis, team, top), shared_state(analysis, team)
    shown = {node.thread for node in nodes}
    shared = broadcasts(analysis, team, _SHORTEST_BROADCAST) if len(team.agents) > 1 else []
    touched = {access.key for access in state.accesses.values() if access.action.agent in shown}
    return Survey(
        session=session,
        agents=len(team.agents),
        nodes=nodes,
        totals=spending(analysis, [turn for node in nodes for turn in node.thread.turns]),
        broadcasts=[broadcast for broadcast in shared if not shown.isdisjoint(broadcast.copies)],
        keys=[key for key in state.keys.values() if key.name in touched],
        claims={task: claims for task, claims in state.claims.items() if task in touched},
    )


def _tree(analysis: Analysis, team: Team, root: Thread | None) -> list[Node]:
    """Return every thread, or `root` and those below it, each before its children."""
    children: defaultdict[Thread | None, list[Thread]] = defaultdict(list)
    for thread in sorted(team.session.threads, key=lambda thread: thread.turns[0].order):
        children[team.parents.get(thread)].append(thread)
    agents = set(team.agents)
    nodes = []
    waiting = list(_last_first([root] if root else children[None], 0))
    while waiting:
        thread, depth, last = waiting.pop()
        nodes.append(_node(analysis, team, thread, depth, last=last, is_agent=thread in agents))
        waiting += _last_first(children[thread], depth + 1)
    return nodes


def _last_first(siblings: list[Thread], depth: int) -> Iterator[tuple[Thread, int, bool]]:
    return ((thread, depth, thread is siblings[-1]) for thread in reversed(siblings))


def _node(analysis: Analysis, team: Team, thread: Thread, depth: int, *, last: bool, is_agent: bool) -> Node:
    handed = received(analysis, thread, Arrival.HANDED)
    opening = [item.part for item in handed if item.turn is thread.turns[0] and item.part.typed]
    unlogged = not handed and bool(thread.turns[0].call.request.missing)
    return Node(
        thread=thread,
        parent=team.parents.get(thread),
        depth=depth,
        last=last,
        is_agent=is_agent,
        started_by=team.hand_offs.get(thread),
        task=opening[-1] if opening else None,
        peak=analysis.size(analysis.peak(thread)),
        totals=spending(analysis, thread.turns),
        handed=None if unlogged else sum(analysis.tokens(item.part, item.turn) for item in handed),
        fetches=_fetches(analysis, received(analysis, thread, Arrival.FETCHED)),
        exact=all(analysis.meter(turn).exact for turn in thread.turns),
    )


def _fetches(analysis: Analysis, fetched: list[Received]) -> list[Fetch]:
    results = Counter(item.tool or UNNAMED for item in fetched)
    tokens: Counter[str] = Counter()
    for item in fetched:
        tokens[item.tool or UNNAMED] += analysis.tokens(item.part, item.turn)
    return [Fetch(tool, results[tool], count) for tool, count in tokens.most_common()]
