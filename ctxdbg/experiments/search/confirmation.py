"""Tests the result of a search on calls that had no part in finding it."""

from collections.abc import Iterator
from itertools import islice, repeat
from math import comb
from typing import NamedTuple

from msgspec.structs import replace

from ctxdbg.experiments.search.terms import (
    UNCHANGED,
    AnswerOutcome,
    AnswerTally,
    Ask,
    Conclusion,
    Diagnosis,
    Variant,
)

_LEAST_PAIRS = 4
_MOST_PAIRS = 20
_MOST_EDITS = 6
"""The test is repeated after every pair, so a long series would pass too often by luck."""
_SIGNIFICANT = 0.075
_RARE = 0.15
"""A model that answers badly no more often than this does so by chance."""
_UNLIKELY = 0.03
_CALLS_TO_REPRODUCE = 8

Pairs = Iterator[tuple[Variant, Variant]]


class Claim(NamedTuple):
    conclusion: Conclusion
    variants: Iterator[Variant]
    """An endless series of variants, which the confirmation compares with the unchanged call."""


def confirmed(claim: Claim, ask: Ask) -> Conclusion | None:
    """Return the claim's conclusion with the counts of fresh answers, or None if they do not support it."""
    conclusion = claim.conclusion
    if conclusion.diagnosis is Diagnosis.NOT_REPRODUCED:
        tally = AnswerTally.from_outcomes(ask(UNCHANGED) for _ in range(_CALLS_TO_REPRODUCE))
        return None if 4 * tally.bad > tally.of else replace(conclusion, before=tally)
    pairs = zip(repeat(UNCHANGED), claim.variants, strict=False)
    for before, after in islice(_running_tallies(pairs, ask), _LEAST_PAIRS - 1, None):
        cured = _is_cured(before, after, _SIGNIFICANT)
        if conclusion.diagnosis is Diagnosis.MODEL:
            holds, hopeless = _is_frequent(before) and _is_frequent(after), cured
        else:
            holds, hopeless = cured, _is_hopeless(before, after)
        if holds:
            return replace(conclusion, before=before, after=after)
        if hopeless:
            break
    return None


def second_is_better(pairs: Pairs, ask: Ask, significance: float) -> bool:
    """Say whether the second variants of these pairs get clearly fewer bad answers than the first."""
    for first, second in islice(_running_tallies(pairs, ask), _MOST_EDITS):
        if _is_cured(first, second, significance):
            return True
        if _is_hopeless(first, second):
            break
    return False


def _running_tallies(pairs: Pairs, ask: Ask) -> Iterator[tuple[AnswerTally, AnswerTally]]:
    firsts: list[AnswerOutcome] = []
    seconds: list[AnswerOutcome] = []
    for first, second in islice(pairs, _MOST_PAIRS):
        firsts.append(ask(first))
        seconds.append(ask(second))
        yield AnswerTally.from_outcomes(firsts), AnswerTally.from_outcomes(seconds)


def _is_cured(before: AnswerTally, after: AnswerTally, significance: float) -> bool:
    """The bad answers fell to a third or less, and Fisher's exact test says that this is no accident."""
    bad = before.bad + after.bad
    as_extreme = sum(comb(after.of, count) * comb(before.of, bad - count) for count in range(after.bad + 1))
    return 3 * after.bad <= before.bad and as_extreme / comb(before.of + after.of, bad) <= significance


def _is_hopeless(before: AnswerTally, after: AnswerTally) -> bool:
    """The change leaves most of the bad answers, or there were hardly any to begin with."""
    stays_bad = _is_frequent(after) and 2 * after.bad > before.bad
    return stays_bad or (before.of >= 2 * _LEAST_PAIRS - 2 and before.bad <= _RARE * before.of)


def _is_frequent(tally: AnswerTally) -> bool:
    """A model that goes wrong only rarely would be unlikely to give so many bad answers."""
    by_chance = sum(
        comb(tally.of, count) * _RARE**count * (1 - _RARE) ** (tally.of - count)
        for count in range(tally.bad, tally.of + 1)
    )
    return by_chance <= _UNLIKELY
