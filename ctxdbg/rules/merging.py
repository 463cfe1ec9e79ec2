"""Makes one finding of a cause that shows on many turns or in many sessions."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.model import Finding
from ctxdbg.rules.base import Rule
from ctxdbg.support.text.display import plural

T = TypeVar("T")


class Case(NamedTuple):
    """A cause in one session. Its finding lacks the lines that add up over all sessions."""

    finding: Finding
    extent: int = 1
    """The turns on which it holds, or the things that it holds for."""
    largest: int = 0
    exact: bool = True
    """Of `largest`."""
    shown: int = 0
    """A further figure of the rule's own, such as the size that its finding gives."""


def grouped(
    hits: Iterable[T], key: Callable[[T], Hashable] = attrgetter("finding.subject")
) -> Iterable[list[T]]:
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for hit in hits:
        groups[key(hit)].append(hit)
    return groups.values()


def first_case(cases: Iterable[Case]) -> Case:
    return min(cases, key=lambda case: case.finding.turn.order)


def worst_case(cases: Iterable[Case]) -> Case:
    return min(cases, key=lambda case: (case.finding.severity.rank, case.finding.turn.order))


def largest_case(cases: Iterable[Case]) -> Case:
    """The largest of the most severe."""
    return min(cases, key=lambda case: (case.finding.severity.rank, -case.largest, case.finding.turn.order))


def joined(shown: Case, cases: Sequence[Case], evidence: Iterable[str], **changes: Any) -> Finding:
    """Let one case stand for all, with their tokens, their cost and further evidence."""
    changes.setdefault("cost", total_cost(case.finding.cost for case in cases))
    changes.setdefault("revision", _revision(shown.finding, (case.finding for case in cases)))
    changes.setdefault("tokens", sum(case.finding.tokens for case in cases))
    return replace(shown.finding, evidence=(*shown.finding.evidence, *evidence), **changes)


def _revision(shown: Finding, findings: Iterable[Finding]) -> int:
    """What an earlier revision reported as loudly is not excused by a newer case that stands for it."""
    return min((f.revision for f in findings if f.severity is shown.severity), default=shown.revision)


def times_of(cases: Iterable[Case]) -> int:
    return sum(case.finding.times for case in cases)


def spread(cases: Sequence[Case]) -> list[str]:
    """An evidence line for a cause that holds on more than one turn."""
    turns = sum(case.extent for case in cases)
    where = f" in {len(cases):,} sessions" if len(cases) > 1 else ""
    return [f"this holds on {plural(turns, 'turn')}{where}"] if turns > 1 else []


def one_per_subject(findings: Iterable[Finding], *, largest: bool = False) -> Iterator[Finding]:
    """Keep the earliest or the largest of each subject's worst findings, with the stake of them all."""
    for group in grouped(findings, attrgetter("subject")):
        first = min(
            group, key=lambda f: (f.turn.doubtful, f.severity.rank, -f.tokens * largest, f.turn.order)
        )
        others = list(dict.fromkeys(f.turn.session for f in group if f.turn.session != first.turn.session))
        turns = len({finding.turn for finding in group})
        if others:
            besides = [f"the same happens in {plural(len(others), 'more session')}"]
        else:
            besides = [f"the same happens on {plural(turns - 1, 'more turn')}"] if turns > 1 else []
        cases = [Case(finding) for finding in group]
        yield joined(Case(first), cases, besides, times=times_of(cases))


@dataclass(frozen=True)
class SubjectRule(Rule[Finding]):
    """A rule with one finding for each subject."""

    def merge(self, hits: Sequence[Finding]) -> Iterator[Finding]:
        return one_per_subject(hits)


class ResultHit(NamedTuple):
    """A finding about one tool result."""

    finding: Finding
    text: int
    """The digest of the result."""


def one_per_tool(hits: Iterable[ResultHit], *, largest: bool = False) -> Iterator[Finding]:
    """A text that a tool gave in several sessions counts once."""
    in_order = sorted(hits, key=lambda hit: (hit.finding.severity.rank, hit.finding.turn.order))
    distinct = (same[0].finding for same in grouped(in_order, lambda hit: (hit.finding.tool, hit.text)))
    return one_per_subject(distinct, largest=largest)
