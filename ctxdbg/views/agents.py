"""`agents`: a session's agents as a tree, their context tax, and their shared state."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis.agents.accesses import Access
from ctxdbg.analysis.agents.background import broadcasts
from ctxdbg.analysis.agents.origins import Arrival, Received, received
from ctxdbg.analysis.agents.shared_state import StateKey, shared_state
from ctxdbg.analysis.agents.team import Team, team_of
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.cost.prices import output_tokens, total_cost, turn_cost
from ctxdbg.analysis.tools.runs import UNNAMED
from ctxdbg.model import Cost, Part, Session, SessionRef, Size, Thread, ThreadRef, Verdict
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.pipeline.verdicts import only_on, run_rules
from ctxdbg.rules import all_rules
from ctxdbg.views.turns import TraceView, trace_view

_LEAST_TAXED = 100


class Start(NamedTuple):
    """The tool call that started an agent."""

    turn: int
    tool: str


class Fetch(NamedTuple):
    tool: str
    results: int
    tokens: int


@dataclass(frozen=True)
class Node:
    thread: ThreadRef
    parent: str | None
    calls: int
    depth: int
    last: bool
    """No sibling follows it."""
    is_agent: bool
    started_by: Start | None
    task: Part | None
    peak: Size
    total: int
    """The input of all its calls."""
    total_exact: bool
    output: int
    cost: Cost | None
    """None if the price of any of its calls is unknown."""
    handed: int | None
    """None where the log begins after its task was given."""
    fetches: list[Fetch]
    exact: bool
    """`handed` and `fetched` are counted as the provider counts."""

    @property
    def fetched(self) -> int:
        return sum(fetch.tokens for fetch in self.fetches)


@dataclass(frozen=True)
class BroadcastView:
    text: str
    agents: list[str]
    tokens: int
    tax: int
    exact: bool


class AccessView(NamedTuple):
    agent: str
    turn: int
    verb: Verb
    outcome: AccessOutcome
    value: str


class VersionView(NamedTuple):
    number: str
    value: str
    write: AccessView | None
    confirmed: bool
    reads: list[AccessView]


class KeyView(NamedTuple):
    name: str
    versions: list[VersionView]
    refused: list[AccessView]


@dataclass(frozen=True)
class Survey:
    """All that is shown of one session."""

    session: SessionRef
    threads: int
    agents: int
    nodes: list[Node]
    broadcasts: list[BroadcastView]
    keys: list[KeyView]
    claims: dict[str, list[AccessView]]

    @property
    def calls(self) -> int:
        return sum(node.calls for node in self.nodes)

    @property
    def total(self) -> int:
        return sum(node.total for node in self.nodes)

    @property
    def total_exact(self) -> bool:
        return all(node.total_exact for node in self.nodes)

    @property
    def cost(self) -> Cost | None:
        return _whole_cost([node.cost for node in self.nodes])

    @property
    def tax(self) -> int:
        return sum(broadcast.tax for broadcast in self.broadcasts)


@dataclass(frozen=True)
class AgentsView:
    trace: TraceView
    surveys: list[Survey]
    verdict: Verdict


def agents_view(analysis: Analysis, roots: Sequence[Session | Thread]) -> AgentsView:
    surveys = [survey(analysis, root) for root in roots]
    shown = {node.thread for one in surveys for node in one.nodes}
    turns = [turn for thread in analysis.trace.threads() if thread.ref in shown for turn in thread.turns]
    sessions = dict.fromkeys(turn.session for turn in turns)
    rules = [name for name, rule in all_rules().items() if rule.group == "agents"]
    return AgentsView(
        trace_view(analysis.trace),
        surveys,
        only_on(run_rules(analysis, rules, sessions), {turn.order for turn in turns}),
    )


def survey(analysis: Analysis, root: Session | Thread) -> Survey:
    """For a thread, keep only it, the agents below it, and the background and state that they touch."""
    session, top = (root.session, root) if isinstance(root, Thread) else (root, None)
    team = team_of(analysis, session)
    nodes, state = _tree(analysis, team, top), shared_state(analysis, team)
    shown = {node.thread for node in nodes}
    shared = broadcasts(analysis, team, _LEAST_TAXED) if len(team.agents) > 1 else []
    touched = {access.key for access in state.accesses.values() if access.action.agent.ref in shown}
    return Survey(
        session=session.ref,
        threads=len(session.threads),
        agents=len(team.agents),
        nodes=nodes,
        broadcasts=[
            BroadcastView(one.text, [agent.name for agent in one.copies], one.tokens, one.tax, one.exact)
            for one in shared
            if any(agent.ref in shown for agent in one.copies)
        ],
        keys=[_key(key) for key in state.keys.values() if key.name in touched],
        claims={task: _accesses(claims) for task, claims in state.claims.items() if task in touched},
    )


def _key(key: StateKey) -> KeyView:
    versions = [
        VersionView(v.number, v.value, _access(v.write) if v.write else None, v.confirmed, _accesses(v.reads))
        for v in key.versions
    ]
    return KeyView(key.name, versions, _accesses(key.refused))


def _accesses(accesses: list[Access]) -> list[AccessView]:
    return [_access(access) for access in accesses]


def _access(one: Access) -> AccessView:
    return AccessView(one.action.agent.name, one.turn.number, one.verb, one.outcome, one.value)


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


def _whole_cost(costs: list[Cost | None]) -> Cost | None:
    """A sum that leaves out an unknown price would pass for the whole."""
    return None if None in costs else total_cost(costs)


def _last_first(siblings: list[Thread], depth: int) -> Iterator[tuple[Thread, int, bool]]:
    return ((thread, depth, thread is siblings[-1]) for thread in reversed(siblings))


def _node(analysis: Analysis, team: Team, thread: Thread, depth: int, *, last: bool, is_agent: bool) -> Node:
    sizes = [analysis.size(turn) for turn in thread.turns]
    handed = received(analysis, thread, Arrival.HANDED)
    opening = [item.part for item in handed if item.turn is thread.turns[0] and item.part.typed]
    unlogged = not handed and bool(thread.turns[0].call.request.missing)
    parent, hand_off = team.parents.get(thread), team.hand_offs.get(thread)
    return Node(
        thread=thread.ref,
        parent=parent.name if parent else None,
        calls=len(thread.turns),
        depth=depth,
        last=last,
        is_agent=is_agent,
        started_by=Start(hand_off.turn.number, hand_off.call.name) if hand_off else None,
        task=opening[-1] if opening else None,
        peak=analysis.size(analysis.peak(thread)),
        total=sum(size.total for size in sizes),
        total_exact=all(size.exact for size in sizes),
        output=sum(output_tokens(analysis, turn) for turn in thread.turns),
        cost=_whole_cost([turn_cost(analysis, turn) for turn in thread.turns]),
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
