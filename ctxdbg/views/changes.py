"""What differs between two groups of sessions by more than chance would give."""

from collections.abc import Iterator
from enum import StrEnum
from math import sqrt
from typing import NamedTuple

from ctxdbg.views.figures import Figures

_FEWEST_SESSIONS = 5
_STANDARD_ERRORS = 3
_LEAST_SHIFT = 0.02
_LEAST_CACHE_SHIFT = 0.2
_LEAST_FACTOR = 1.25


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
    if min(old.sessions, new.sessions) < _FEWEST_SESSIONS:
        return
    for rule in dict.fromkeys(one.rule for one in (*new.ranked_rules, *old.ranked_rules)):
        before, after = old.sessions_with(rule), new.sessions_with(rule)
        pooled = (before + after) / (old.sessions + new.sessions)
        error = sqrt(pooled * (1 - pooled) * (1 / old.sessions + 1 / new.sessions))
        shift = Shift(Measure.RULE, before / old.sessions, after / new.sessions, rule=rule)
        if abs(shift.new - shift.old) >= max(_STANDARD_ERRORS * error, _LEAST_SHIFT):
            yield shift
    was, now = old.cache_share, new.cache_share
    if was is not None and now is not None and abs(now - was) >= _LEAST_CACHE_SHIFT:
        yield Shift(Measure.CACHE, was, now)
    means = [
        Shift(
            Measure.INPUT, old.input / old.calls, new.input / new.calls, old.exact_input and new.exact_input
        )
    ]
    if old.cost and new.cost:
        was, now = (
            old.cost.dollars / (old.calls - old.unpriced),
            new.cost.dollars / (new.calls - new.unpriced),
        )
        means.append(Shift(Measure.COST, was, now, not (old.cost + new.cost).estimated))
    # Sessions differ in size about as much as their mean, so a small group needs a larger factor.
    factor = max(_LEAST_FACTOR, 1 + _STANDARD_ERRORS / sqrt(min(old.sessions, new.sessions)))
    yield from (mean for mean in means if max(mean.old, mean.new) > factor * min(mean.old, mean.new))
