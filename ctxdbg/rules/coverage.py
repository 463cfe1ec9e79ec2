"""Adds up how much of the input each rule could check."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ctxdbg.model import NotRun, replace
from ctxdbg.rules.base import Coverage


class CoverageTally:
    def __init__(self) -> None:
        self._sessions = 0
        self._sessions_reporting: Counter[str] = Counter()
        self._reported: defaultdict[str, dict[Coverage, None]] = defaultdict(dict)

    def add(self, session: Mapping[str, Sequence[Coverage]]) -> None:
        """Add one session. A rule that reported no coverage has checked all of it."""
        self._sessions += 1
        for rule, reported in session.items():
            self._sessions_reporting[rule] += 1
            self._reported[rule].update(dict.fromkeys(reported))

    def not_run(self, rules: Iterable[str]) -> dict[str, NotRun]:
        return {rule: gap for rule in rules if (gap := self._gap(rule))}

    def _gap(self, rule: str) -> NotRun | None:
        reported = self._reported.get(rule, {})
        if failed := next((coverage for coverage in reported if coverage.broken), None):
            return NotRun(failed.reason, broken=True)
        judged = self._sessions_reporting[rule] < self._sessions or any(
            coverage.judged for coverage in reported
        )
        gaps = [coverage for coverage in reported if coverage.reason and not (coverage.tolerable and judged)]
        return NotRun(min(gaps, key=lambda gap: gap.tolerable).reason, partly=judged) if gaps else None


def not_run_in_any(tallies: Sequence[CoverageTally], rules: Sequence[str]) -> dict[str, NotRun]:
    """Combine the tallies of several recordings. A rule that could not check one of them ran only in part."""
    gaps: defaultdict[str, list[NotRun]] = defaultdict(list)
    for tally in tallies:
        for rule, gap in tally.not_run(rules).items():
            gaps[rule].append(gap)
    combined = {}
    for rule, rule_gaps in gaps.items():
        ran_somewhere = len(rule_gaps) < len(tallies) or any(gap.partly for gap in rule_gaps)
        combined[rule] = replace(max(rule_gaps, key=lambda gap: gap.broken), partly=ran_somewhere)
    return combined
