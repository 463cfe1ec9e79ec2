"""Binary search with answers that are sometimes misleading."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from math import exp, log
from typing import NamedTuple


class ErrorRates(NamedTuple):
    """How often a model answers badly."""

    with_cause: float
    without_cause: float


RateWeights = Mapping[ErrorRates, float]

_WITH_CAUSE = {0.99: 0.3, 0.9: 0.3, 0.75: 0.15, 0.6: 0.17, 0.4: 0.08}
_WITHOUT_CAUSE = {0.01: 0.4, 0.05: 0.3, 0.11: 0.24, 0.22: 0.06}
PRIOR_RATES: RateWeights = {
    ErrorRates(high, low): _WITH_CAUSE[high] * _WITHOUT_CAUSE[low]
    for high in _WITH_CAUSE
    for low in _WITHOUT_CAUSE
    if high > 2.5 * low
}
"""The rates that a model may have, and how likely each pair is before any call."""
_NEARLY_EVEN = 0.12
"""A cut between blocks is preferred if it splits the probability within this much of a half."""


class Bisection:
    """Finds the first of a row of steps on which the model goes wrong.

    `weights` holds the prior weight of each step, and last the weight of "on no step". The class keeps the
    exact posterior over that position and over the model's rates, so one odd answer misleads it only
    until the next few. Steps between two tested ones are alike, so an update costs as much as the number
    of tested steps, however long the row is.
    """

    def __init__(self, weights: Sequence[float], rates: RateWeights, preferred: Sequence[int] = ()) -> None:
        self._weights = weights
        self._sums = [0.0, *accumulate(weights)]
        self._prior_rates = rates
        self._preferred = preferred
        self._answers: dict[int, list[bool]] = {}
        self._update()

    def record(self, step: int, bad_answers: Sequence[bool]) -> None:
        self._answers.setdefault(step, []).extend(bad_answers)
        self._update()

    def best(self) -> tuple[int, float]:
        """Return the most likely position, and its probability."""
        stretch = max(range(len(self._masses)), key=self._masses.__getitem__)
        start, end = self._edges[stretch : stretch + 2]
        position = max(range(start, end), key=self._weights.__getitem__)
        return position, self._wrong_on(position) - self._wrong_on(position - 1)

    def next_step(self) -> int:
        """Return the step whose answer tells the most."""
        steps = range(len(self._weights) - 1)
        middle = bisect_left(steps, 0.5, key=self._wrong_on)
        nearest = bisect_left(self._preferred, middle)
        preferred = [
            step
            for step in self._preferred[max(nearest - 1, 0) : nearest + 1]
            if abs(self._wrong_on(step) - 0.5) <= _NEARLY_EVEN
        ]
        return max(preferred or steps[max(middle - 1, 0) : middle + 1], key=self._information)

    def _update(self) -> None:
        """Compute the probability of each stretch between tested steps, and of each pair of rates."""
        tested = sorted(self._answers)
        self._edges = [0, *(step + 1 for step in tested), len(self._weights)]
        counts = [(sum(self._answers[step]), len(self._answers[step])) for step in tested]
        sizes = [self._sums[end] - self._sums[start] for start, end in pairwise(self._edges)]
        logs = {rates: _log_likelihoods(counts, rates) for rates in self._prior_rates}
        peak = max(map(max, logs.values()))
        fits = {
            rates: [size * exp(value - peak) for size, value in zip(sizes, row, strict=True)]
            for rates, row in logs.items()
        }
        self.fit: RateWeights = {rates: sum(row) for rates, row in fits.items()}
        """How well the answers fit each pair of rates, whatever the position."""
        joint = {rates: [self._prior_rates[rates] * fit for fit in row] for rates, row in fits.items()}
        total = sum(map(sum, joint.values()))
        self._rates = {rates: sum(row) / total for rates, row in joint.items()}
        self._masses = [sum(column) / total for column in zip(*joint.values(), strict=True)]
        self._before = [0.0, *accumulate(self._masses)]

    def _wrong_on(self, step: int) -> float:
        """Return the probability that the position is this step or an earlier one."""
        if step < 0:
            return 0.0
        stretch = bisect_left(self._edges, step + 1) - 1
        start, end = (self._sums[edge] for edge in self._edges[stretch : stretch + 2])
        return self._before[stretch] + self._masses[stretch] * (self._sums[step + 1] - start) / (end - start)

    def _information(self, step: int) -> float:
        """Return the mutual information between an answer at this step and the position."""
        wrong = self._wrong_on(step)
        high = sum(rates.with_cause * weight for rates, weight in self._rates.items())
        low = sum(rates.without_cause * weight for rates, weight in self._rates.items())
        noise = wrong * _entropy(high) + (1 - wrong) * _entropy(low)
        return _entropy(wrong * high + (1 - wrong) * low) - noise


def _log_likelihoods(counts: list[tuple[int, int]], rates: ErrorRates) -> list[float]:
    """Return how well the answers fit each stretch between tested steps."""

    def fit(rate: float) -> list[float]:
        log_bad, log_good = log(rate), log(1 - rate)
        return [bad * log_bad + (calls - bad) * log_good for bad, calls in counts]

    with_cause, without = fit(rates.with_cause), fit(rates.without_cause)
    changes = (absent - present for absent, present in zip(without, with_cause, strict=True))
    return list(accumulate(changes, initial=sum(with_cause)))


def _entropy(probability: float) -> float:
    return -probability * log(probability) - (1 - probability) * log(1 - probability)
