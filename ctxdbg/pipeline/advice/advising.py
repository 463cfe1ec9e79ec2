"""Collects the advice of all kinds, ranks it, and tells what has stopped recurring."""

from collections import Counter

from ctxdbg.model import replace
from ctxdbg.pipeline.advice.failures import recurring_failures
from ctxdbg.pipeline.advice.items import Advice, AdviceKind
from ctxdbg.pipeline.advice.project import Project, count_sessions
from ctxdbg.pipeline.advice.requests import recurring_requests
from ctxdbg.pipeline.advice.waste import recurring_waste

_WORTH = {AdviceKind.REQUEST: 1.5, AdviceKind.FAILURE: 1.0, AdviceKind.WASTE: 0.6}
"""A request costs the user's own time, and an agent gets past most failures by itself."""
_NEXT_OF_A_SORT = 0.2
"""Each further item of one sort, such as a second large file, ranks lower."""
_FEWEST_CLEAN_SESSIONS = 5
_CHANCE = 0.01
_MOST_ITEMS = 60


def advice_for(project: Project) -> list[Advice]:
    """Return the advice best first, and what is solved last."""
    items = [*recurring_requests(project), *recurring_failures(project), *recurring_waste(project)]
    earlier: Counter[object] = Counter()
    ranked = []
    for item in sorted(items, key=lambda item: -item.weight * _WORTH[item.kind]):
        weight = item.weight * _WORTH[item.kind] * _NEXT_OF_A_SORT ** earlier[item.sort]
        earlier[item.sort] += item.sort is not None
        ranked.append(replace(item, weight=weight))
    best = sorted(ranked, key=lambda item: -item.weight)[:_MOST_ITEMS]
    judged = (replace(item, clean_sessions=_clean_sessions(project, item)) for item in best)
    return sorted(judged, key=lambda item: item.clean_sessions > 0)


def _clean_sessions(project: Project, item: Advice) -> int:
    """Count the sessions since the last occurrence, if so many are unlikely to be clean by chance. Else 0."""
    if any(occurrence.time is None for occurrence in item.occurrences):
        return 0  # Without times, the order of the sessions is only that of their files.
    clients = {occurrence.session.observed.client for occurrence in item.occurrences}
    last = max(occurrence.time or 0 for occurrence in item.occurrences)
    # A session with another agent, or with no work in it, had no chance to go wrong.
    peers = [s for s in project.sessions if s.observed.client in clients and s.started]
    peers = [s for s in peers if (s.turns > 1 or not s.observed.client) and item.had_chance(s)]
    clean = sum(session.started > last for session in peers)
    rate = count_sessions(item.occurrences) / (max(len(peers) - clean, count_sessions(item.occurrences)) + 1)
    return clean if clean >= _FEWEST_CLEAN_SESSIONS and (1 - rate) ** clean < _CHANCE else 0
