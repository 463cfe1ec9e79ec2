"""The two questions that the search asks, and the answers that it has so far."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, islice
from math import prod

from ctxdbg.experiments.search.bisection import PRIOR_RATES, Bisection, RateWeights
from ctxdbg.experiments.search.terms import AnswerOutcome, AnswerTally, Ask, Piece, Variant

_MOST_CALLS = 80
"""The limit for one question. A model that fits none of our rates could keep it open for ever."""


class SearchHistory:
    """Every answer is kept, so a question that is asked again starts from what is known."""

    def __init__(self, pieces: Sequence[Piece], ask: Ask) -> None:
        self._pieces = pieces
        self._ask = ask
        self._outcomes: defaultdict[Variant, list[AnswerOutcome]] = defaultdict(list)
        self._fits: dict[Hashable, RateWeights] = {}
        """For each question, how well its answers fit each pair of rates."""

    @property
    def contradictions(self) -> int:
        """Count the answers that disagree with most others to the same variant."""
        return sum(min(tally.bad, tally.of - tally.bad) for tally in map(self.tally, self._outcomes))

    def ask(self, variant: Variant) -> AnswerOutcome:
        self.add(variant, outcome := self._ask(variant))
        return outcome

    def add(self, variant: Variant, outcome: AnswerOutcome) -> None:
        self._outcomes[variant].append(outcome)

    def tally(self, variant: Variant) -> AnswerTally:
        return AnswerTally.from_outcomes(self._outcomes.get(variant, ()))

    def goes_wrong(
        self, variants: Iterator[Variant], *, prior: float, doubt: float, least_calls: int = 0
    ) -> bool:
        """Say whether the model answers badly on an endless series of variants that should behave alike."""
        first = next(variants)
        bisection, used = Bisection([prior, 1 - prior], self._rates_without(first)), Counter[Variant]()
        for calls, variant in enumerate(islice(chain([first], variants), _MOST_CALLS)):
            if used[variant] == len(self._outcomes[variant]):
                if calls >= least_calls and bisection.best()[1] >= 1 - doubt:
                    break
                self.ask(variant)
            bisection.record(0, self._bad_answers(variant)[used[variant] :])
            used[variant] = len(self._outcomes[variant])
        self._fits[first] = bisection.fit
        return bisection.best()[0] == 0

    def first_wrong(
        self, order: Sequence[int], changed: Variant, *, at_once: float, never: float, doubt: float
    ) -> int:
        """Start with all of `order` changed, undo that piece by piece, and find where answers go wrong.

        Return how many pieces are undone by then: 0 if they go wrong at once, and one more than there
        are if they never do. `at_once` and `never` are the priors of those two. `changed` stays changed.
        """

        def variant_at(step: int) -> Variant:
            return changed.union(order[step:])

        pieces = [self._pieces[position] for position in order]
        scale = (1 - at_once - never) / (sum(piece.suspicion for piece in pieces) or 1)
        weights = [at_once, *(piece.suspicion * scale for piece in pieces), never]
        starts = [step for step in range(1, len(pieces)) if pieces[step].block != pieces[step - 1].block]
        question = (tuple(order), changed)
        bisection = Bisection(weights, self._rates_without(question), starts)
        for variant in self._outcomes:
            step = len(changed) + len(order) - len(variant)
            if 0 <= step <= len(order) and variant == variant_at(step):
                bisection.record(step, self._bad_answers(variant))
        for _ in range(_MOST_CALLS):
            # Later tests catch a wrong result, but that costs more where the answers are noisy.
            if bisection.best()[1] >= 1 - doubt * (2 if self.contradictions > 1 else 4):
                break
            variant = variant_at(step := bisection.next_step())
            self.ask(variant)
            bisection.record(step, self._bad_answers(variant)[-1:])
        self._fits[question] = bisection.fit
        return bisection.best()[0]

    def _rates_without(self, question: Hashable) -> RateWeights:
        """Return what the other questions say about the rates. This one's answers must not count twice."""
        fits = [fit for other, fit in self._fits.items() if other != question]
        return {rates: weight * prod(fit[rates] for fit in fits) for rates, weight in PRIOR_RATES.items()}

    def _bad_answers(self, variant: Variant) -> list[bool]:
        return [outcome is AnswerOutcome.BAD for outcome in self._outcomes[variant]]
