"""Adds up how much of the input each rule could judge."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ctxdbg.model import NotRun
from ctxdbg.rules.base import Coverage


class CoverageTally:
    def __init__(self) -> None:
        self._sessions = 0
        self._sessions_stating: Counter[str] = Counter()
        self._stated: defaultdict[str, dict[Coverage, None]] = defaultdict(dict)

    def add(self, session: Mapping[str, Sequence[Coverage]]) -> None:
        """Take what the rules stated about one session. A rule that stated nothing judged all of it."""
        self._sessions += 1
        for rule, stated in session.items():
            self._sessions_stating[rule] += 1
            self._stated[rule].update(dict.fromkeys(stated))

    def not_run(self, rules: Iterable[str]) -> dict[str, NotRun]:
        return {rule: gap for rule in rules if (gap := self._gap(rule))}

    def _gap(self, rule: str) -> NotRun | None:
        stated = self._stated.get(rule, {})
        if failed := next((coverage for coverage in stated if coverage.broken), None):
            return NotRun(failed.reason, broken=True)
        judged = self._sessions_stating[rule] < self._sessions or any(coverage.judged for coverage in stated)
        gaps = [coverage for coverage in stated if coverage.reason and not (coverage.tolerable and judged)]
        return NotRun(min(gaps, key=lambda gap: gap.tolerable).reason, partly=judged) if gaps else None


def not_run_in_any(tallies: Sequence[CoverageTally], rules: Sequence[str]) -> dict[str, NotRun]:
    """Combine the tallies of several recordings. A rule that could not judge one of them ran only in part."""
    gaps: defaultdict[str, list[NotRun]] = defaultdict(list)
    for tally in tallies:
        for rule, gap in tally.not_run(rules).items():
            gaps[rule].append(gap)
    combined = {}
    for rule, found in gaps.items():
        ran_somewhere = len(found) < len(tallies) or any(gap.partly for gap in found)
        combined[rule] = replace(max(found, key=lambda gap: gap.broken), partly=ran_somewhere)
    return combined
