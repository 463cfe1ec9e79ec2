"""A session's agents in the order of a tree, with what each used."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.agents.origins import Origin, Received, received
from ctxdbg.agents.team import HandOff, Team
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.parts import Part
from ctxdbg.analysis.peaks import peak
from ctxdbg.analysis.sizes import Size
from ctxdbg.cost.prices import Cost, output_tokens, total_cost, turn_cost
from ctxdbg.model import Thread
from ctxdbg.tools.runs import UNNAMED


class Fetch(NamedTuple):
    tool: str
    results: int
    tokens: int


@dataclass(frozen=True)
class Node:
    thread: Thread
    parent: Thread | None
    depth: int
    last: bool
    """No sibling follows it."""
    is_agent: bool
    hand_off: HandOff | None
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


def tree(analysis: Analysis, team: Team, root: Thread | None = None) -> list[Node]:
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


def whole_cost(costs: list[Cost | None]) -> Cost | None:
    """A sum that leaves out an unknown price would pass for the whole."""
    return None if None in costs else total_cost(costs)


def _last_first(siblings: list[Thread], depth: int) -> Iterator[tuple[Thread, int, bool]]:
    return ((thread, depth, thread is siblings[-1]) for thread in reversed(siblings))


def _node(analysis: Analysis, team: Team, thread: Thread, depth: int, *, last: bool, is_agent: bool) -> Node:
    sizes = [analysis.size(turn) for turn in thread.turns]
    handed = received(analysis, thread, Origin.HANDED)
    opening = [item.part for item in handed if item.turn is thread.turns[0] and item.part.typed]
    unlogged = not handed and bool(thread.turns[0].call.request.missing)
    return Node(
        thread=thread,
        parent=team.parents.get(thread),
        depth=depth,
        last=last,
        is_agent=is_agent,
        hand_off=team.hand_offs.get(thread),
        task=opening[-1] if opening else None,
        peak=analysis.size(peak(analysis, thread)),
        total=sum(size.total for size in sizes),
        total_exact=all(size.exact for size in sizes),
        output=sum(output_tokens(analysis, turn) for turn in thread.turns),
        cost=whole_cost([turn_cost(analysis, turn) for turn in thread.turns]),
        handed=None if unlogged else sum(analysis.tokens(item.part, item.turn) for item in handed),
        fetches=_fetches(analysis, received(analysis, thread, Origin.FETCHED)),
        exact=all(analysis.meter(turn).exact for turn in thread.turns),
    )


def _fetches(analysis: Analysis, fetched: list[Received]) -> list[Fetch]:
    results = Counter(item.tool or UNNAMED for item in fetched)
    tokens: Counter[str] = Counter()
    for item in fetched:
        tokens[item.tool or UNNAMED] += analysis.tokens(item.part, item.turn)
    return [Fetch(tool, results[tool], count) for tool, count in tokens.most_common()]
