"""Combines the findings of a cause that appears on many turns or in many sessions."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct

from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.model import Finding, replace
from ctxdbg.support.text.display import amount, plural

T = TypeVar("T")
Summary = Callable[[Finding, Sequence[Finding]], list[str]]
"""Given the finding that is shown for a group, and the group, returns further lines of evidence."""


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterable[list[T]]:
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()


def earliest_first(finding: Finding) -> tuple[int, ...]:
    return finding.turn.doubtful, finding.turn.order


def most_severe_first(finding: Finding) -> tuple[int, ...]:
    return finding.turn.doubtful, finding.severity.rank, finding.turn.order


def largest_first(finding: Finding) -> tuple[int, ...]:
    return finding.turn.doubtful, finding.severity.rank, -finding.extent.largest, finding.turn.order


def total_tokens(_shown: Finding, findings: Sequence[Finding]) -> int:
    return sum(finding.tokens for finding in findings)


def most_tokens(_shown: Finding, findings: Sequence[Finding]) -> int:
    return max(finding.tokens for finding in findings)


def shown_tokens(shown: Finding, _findings: Sequence[Finding]) -> int:
    return shown.tokens


def where_else(shown: Finding, findings: Sequence[Finding]) -> list[str]:
    """Say on how many turns and in how many sessions a cause appears, if on more than one."""
    sessions = len({finding.turn.session for finding in findings})
    if turns := sum(finding.extent.turns for finding in findings):
        where = f" in {sessions:,} sessions" if sessions > 1 else ""
        return [f"this happens on {plural(turns, 'turn')}{where}"] if turns > 1 else []
    if sessions > 1:
        return [f"the same happens in {plural(sessions - 1, 'more session')}"]
    others = len({finding.turn for finding in findings} - {shown.turn})
    return [f"the same happens on {plural(others, 'more turn')}"] if others else []


def peak_and_where_else(shown: Finding, findings: Sequence[Finding]) -> list[str]:
    """As `where_else`, and first give the largest size if the shown turn is not the largest."""
    peak = max((finding.extent for finding in findings), key=lambda extent: extent.largest)
    grows = peak.largest > shown.extent.shown
    lines = [f"it grows to {amount(peak.largest, peak.exact)} tokens"] if grows else []
    return [*lines, *where_else(shown, findings)]


class Grouping(Struct, frozen=True):
    """Says how a rule's findings with one cause become one finding."""

    shown: Callable[[Finding], tuple[int, ...]] = most_severe_first
    """The finding that sorts first is the one that is shown."""
    tokens: Callable[[Finding, Sequence[Finding]], int] = total_tokens
    summary: Summary = where_else
    cause: Callable[[Finding], Hashable] = attrgetter("subject")
    lasting: bool = False
    """The findings are about a state that lasts, so their `times` don't add up."""
    once_per_text: bool = False
    """Findings about the same text count once, however many sessions contain it."""

    def apply(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        for group in grouped(findings, self.cause):
            yield self._combined(_distinct_texts(group) if self.once_per_text else group)

    def _combined(self, group: Sequence[Finding]) -> Finding:
        shown = min(group, key=self.shown)
        # Baselines forgive findings of new checks. That must not hide an equally severe old check.
        revision = min(finding.revision for finding in group if finding.severity is shown.severity)
        return replace(
            shown,
            evidence=(*shown.evidence, *self.summary(shown, group)),
            tokens=self.tokens(shown, group),
            times=shown.times if self.lasting else sum(finding.times for finding in group),
            cost=total_cost(finding.cost for finding in group),
            revision=revision,
        )


def _distinct_texts(findings: Iterable[Finding]) -> list[Finding]:
    copies = grouped(findings, lambda finding: finding.block and finding.block.digest)
    return [min(same, key=most_severe_first) for same in copies]
