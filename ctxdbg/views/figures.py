"""Adds up calls, sessions and findings: of a whole fleet, of a group, or of a stretch of time."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from ctxdbg.model import Cost, Finding, Partition, Severity
from ctxdbg.pipeline.results import SessionLocation, SessionResult
from ctxdbg.pipeline.turn_rows import TurnRow


class Example(NamedTuple):
    finding: Finding
    location: SessionLocation

    @property
    def session_id(self) -> str:
        return self.finding.turn.session.id


@dataclass(slots=True)
class RuleFigures:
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
        self.cost = _sum(self.cost, other.cost)


@dataclass(slots=True)
class Figures:
    sessions: int = 0
    calls: int = 0
    input: int = 0
    exact_input: bool = True
    output: int = 0
    exact_output: bool = True
    cached: int = 0
    input_with_cache_count: int = 0
    """Of the calls whose provider said how much it read from its cache."""
    cost: Cost | None = None
    """Of the calls that have a price."""
    unpriced: int = 0
    first: float | None = None
    last: float | None = None
    partitions: Counter[Partition] = field(default_factory=Counter)
    exact_partitions: bool = True
    tools: Counter[str] = field(default_factory=Counter)
    """Each tool's results, counted on every call that sent them."""
    rules: dict[str, RuleFigures] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)
    """The sessions in which a rule had only notes."""

    @property
    def cache_share(self) -> float | None:
        return self.cached / self.input_with_cache_count if self.input_with_cache_count else None

    @property
    def ranked_rules(self) -> list[RuleFigures]:
        """Errors first, then by the sessions that they touch."""
        return sorted(self.rules.values(), key=lambda one: (one.severity.rank, -one.sessions, one.rule))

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
            self.cached += turn.cached
            self.input_with_cache_count += turn.input
        self.cost = _sum(self.cost, turn.cost)
        self.unpriced += turn.cost is None
        self._add_time(turn.time)
        for partition, tokens in turn.partitions.items():
            self.partitions[partition] += tokens
        for tool, tokens in turn.tools.items():
            self.tools[tool] += tokens

    def add_session(self, session: SessionResult, findings: list[Finding]) -> None:
        self.sessions += 1
        own: dict[str, RuleFigures] = {}
        for finding in findings:
            if finding.severity is not Severity.NOTE:
                example = Example(finding, session.location)
                first = finding.rule not in own
                _add_rule(own, RuleFigures(finding.rule, example, first, 1, finding.tokens, finding.cost))
        for figures in own.values():
            _add_rule(self.rules, figures)
        self.notes.update(sorted({finding.rule for finding in findings} - own.keys()))

    def add(self, other: Self) -> None:
        for name in ("sessions", "calls", "input", "output", "cached", "input_with_cache_count", "unpriced"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.exact_input &= other.exact_input
        self.exact_output &= other.exact_output
        self.exact_partitions &= other.exact_partitions
        self.cost = _sum(self.cost, other.cost)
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


def _sum(one: Cost | None, other: Cost | None) -> Cost | None:
    return one + other if one and other else one or other
