"""Adds up calls, sessions and findings for a group of sessions, and compares two groups."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from math import sqrt
from typing import NamedTuple, Self

from msgspec import Struct, field

from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.model import Cost, Finding, Partition, Severity
from ctxdbg.pipeline.results import SessionLocation, SessionResult
from ctxdbg.pipeline.turn_rows import TurnRow
from ctxdbg.views.turns import CallTotals

# A difference between two groups is reported only if it passes these limits.
_FEWEST_SESSIONS = 5
_STANDARD_ERRORS = 3
_LEAST_SHIFT = 0.02
_LEAST_CACHE_SHIFT = 0.2
_LEAST_FACTOR = 1.25


class Example(NamedTuple):
    finding: Finding
    location: SessionLocation

    @property
    def session_id(self) -> str:
        return self.finding.turn.session.id


class RuleFigures(Struct):
    """A rule's warnings and errors."""

    rule: str
    worst: Example
    sessions: int = 0
    findings: int = 0
    tokens: int = 0
    cost: Cost | None = None

    @property
    def severity(self) -> Severity:
        return self.worst.finding.severity

    def add(self, other: Self) -> None:
        self.worst = min(self.worst, other.worst, key=lambda example: severity_key(example.finding))
        self.sessions += other.sessions
        self.findings += other.findings
        self.tokens += other.tokens
        self.cost = total_cost((self.cost, other.cost))


class Figures(CallTotals):
    sessions: int = 0
    input_with_cache_count: int = 0
    """The input of the calls whose provider reported cache use."""
    first: float | None = None
    last: float | None = None
    partitions: Counter[Partition] = field(default_factory=Counter)
    exact_partitions: bool = True
    tools: Counter[str] = field(default_factory=Counter)
    """Each tool's results, counted on every call that sent them."""
    rules: dict[str, RuleFigures] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)
    """For each rule, the number of sessions in which it had only notes."""

    @property
    def cache_share(self) -> float | None:
        return (self.cached or 0) / self.input_with_cache_count if self.input_with_cache_count else None

    @property
    def ranked_rules(self) -> list[RuleFigures]:
        """Errors come first, and then the rules that affect the most sessions."""
        return sorted(self.rules.values(), key=lambda rule: (rule.severity.rank, -rule.sessions, rule.rule))

    def sessions_with(self, rule: str) -> int:
        return self.rules[rule].sessions if rule in self.rules else 0

    def add_call(self, turn: TurnRow) -> None:
        self.calls += 1
        self.input += turn.input
        self.output += turn.output
        self.exact_input &= turn.exact_input
        self.exact_output &= turn.exact_output
        self.exact_partitions &= turn.exact_partitions
        if turn.cached is not None:
            self.cached = (self.cached or 0) + turn.cached
            self.input_with_cache_count += turn.input
        self.cost = total_cost((self.cost, turn.cost))
        self.unpriced += turn.cost is None
        self._add_time(turn.time)
        for partition, tokens in turn.partitions.items():
            self.partitions[partition] += tokens
        for tool, tokens in turn.tools.items():
            self.tools[tool] += tokens

    def add_session(self, session: SessionResult, findings: list[Finding]) -> None:
        self.sessions += 1
        by_rule: dict[str, RuleFigures] = {}
        for finding in findings:
            if finding.severity is not Severity.NOTE:
                example = Example(finding, session.location)
                first = finding.rule not in by_rule
                _add_rule(by_rule, RuleFigures(finding.rule, example, first, 1, finding.tokens, finding.cost))
        for figures in by_rule.values():
            _add_rule(self.rules, figures)
        self.notes.update(sorted({finding.rule for finding in findings} - by_rule.keys()))

    def add(self, other: Self) -> None:
        for name in ("sessions", "calls", "input", "output", "input_with_cache_count", "unpriced"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        if other.cached is not None:
            self.cached = (self.cached or 0) + other.cached
        self.exact_input &= other.exact_input
        self.exact_output &= other.exact_output
        self.exact_partitions &= other.exact_partitions
        self.cost = total_cost((self.cost, other.cost))
        self._add_time(other.first)
        self._add_time(other.last)
        self.partitions.update(other.partitions)
        self.tools.update(other.tools)
        self.notes.update(other.notes)
        for figures in other.rules.values():
            _add_rule(self.rules, figures)

    def _add_time(self, time: float | None) -> None:
        if time is not None:
            self.first, self.last = min(self.first or time, time), max(self.last or time, time)


def severity_key(finding: Finding) -> tuple[int, float, int, int]:
    """Sorts the worst first."""
    return (
        finding.severity.rank,
        -(finding.cost.dollars if finding.cost else 0),
        -finding.tokens,
        finding.turn.order,
    )


def _add_rule(rules: dict[str, RuleFigures], more: RuleFigures) -> None:
    if more.rule not in rules:
        rules[more.rule] = RuleFigures(more.rule, more.worst)
    rules[more.rule].add(more)


class Measure(StrEnum):
    """The values are part of the JSON output."""

    RULE = "rule_share"
    CACHE = "cache_share"
    COST = "cost_per_call"
    INPUT = "input_tokens_per_call"


class Shift(NamedTuple):
    measure: Measure
    old: float
    new: float
    exact: bool = True
    rule: str = ""

    @property
    def worse(self) -> bool:
        return (self.new > self.old) != (self.measure is Measure.CACHE)


def shifts(old: Figures, new: Figures) -> Iterator[Shift]:
    """Yield the measures that differ between two groups by more than chance would explain."""
    if min(old.sessions, new.sessions) < _FEWEST_SESSIONS:
        return
    for rule in dict.fromkeys(figures.rule for figures in (*new.ranked_rules, *old.ranked_rules)):
        before, after = old.sessions_with(rule), new.sessions_with(rule)
        pooled = (before + after) / (old.sessions + new.sessions)
        error = sqrt(pooled * (1 - pooled) * (1 / old.sessions + 1 / new.sessions))
        shift = Shift(Measure.RULE, before / old.sessions, after / new.sessions, rule=rule)
        if abs(shift.new - shift.old) >= max(_STANDARD_ERRORS * error, _LEAST_SHIFT):
            yield shift
    was, now = old.cache_share, new.cache_share
    if was is not None and now is not None and abs(now - was) >= _LEAST_CACHE_SHIFT:
        yield Shift(Measure.CACHE, was, now)
    exact = old.exact_input and new.exact_input
    means = [Shift(Measure.INPUT, old.input / old.calls, new.input / new.calls, exact)]
    if old.cost and new.cost:
        was = old.cost.dollars / (old.calls - old.unpriced)
        now = new.cost.dollars / (new.calls - new.unpriced)
        means.append(Shift(Measure.COST, was, now, not (old.cost + new.cost).estimated))
    # The standard deviation of session sizes is about their mean, so a small group needs a larger factor.
    factor = max(_LEAST_FACTOR, 1 + _STANDARD_ERRORS / sqrt(min(old.sessions, new.sessions)))
    yield from (mean for mean in means if max(mean.old, mean.new) > factor * min(mean.old, mean.new))
