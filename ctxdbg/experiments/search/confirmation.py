"""Tests the result of a search on calls that had no part in finding it."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb

from ctxdbg.experiments.search.terms import UNCHANGED, Ask, Conclusion, Diagnosis, Outcome, Tally, Variant

_LEAST_PAIRS = 4
_MOST_PAIRS = 20
_SIGNIFICANT = 0.03
_RARE = 0.15
"""A model that answers badly no more often than this does so by chance."""
_CALLS_TO_REPRODUCE = 8


def confirmed(claim: Conclusion, variants: Iterator[Variant], ask: Ask) -> Conclusion | None:
    """Compare the unchanged call with `variants`. Return the claim with its counts, or None if it fails."""
    if claim.diagnosis is Diagnosis.NOT_REPRODUCED:
        tally = Tally.from_outcomes(ask(UNCHANGED) for _ in range(_CALLS_TO_REPRODUCE))
        return None if _is_frequent(tally) or 4 * tally.bad > tally.of else replace(claim, before=tally)
    unchanged: list[Outcome] = []
    changed: list[Outcome] = []
    for pairs in range(1, _MOST_PAIRS + 1):
        unchanged.append(ask(UNCHANGED))
        changed.append(ask(next(variants)))
        if pairs < _LEAST_PAIRS:
            continue
        before, after = Tally.from_outcomes(unchanged), Tally.from_outcomes(changed)
        if claim.diagnosis is Diagnosis.MODEL:
            holds, hopeless = _is_frequent(before) and _is_frequent(after), _is_cured(before, after)
        else:
            holds, hopeless = _is_cured(before, after), _is_frequent(after) and 2 * after.bad > before.bad
        if holds:
            return replace(claim, before=before, after=after)
        if hopeless:
            break
    return None


def _is_cured(before: Tally, after: Tally) -> bool:
    """The bad answers fell to a third or less, and Fisher's exact test says that this is no accident."""
    bad = before.bad + after.bad
    as_extreme = sum(comb(after.of, count) * comb(before.of, bad - count) for count in range(after.bad + 1))
    return 3 * after.bad <= before.bad and as_extreme <= _SIGNIFICANT * comb(before.of + after.of, bad)


def _is_frequent(tally: Tally) -> bool:
    by_chance = sum(
        comb(tally.of, count) * _RARE**count * (1 - _RARE) ** (tally.of - count)
        for count in range(tally.bad, tally.of + 1)
    )
    return by_chance <= _SIGNIFICANT
