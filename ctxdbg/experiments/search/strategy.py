"""The order in which the possible causes are tested.

The search keeps the start of the context and cuts the rest, so its calls share a cached prefix. It finds
the piece with which the answers start to go wrong. That piece is only a suspect: it becomes a cause if
the whole context is cured by cutting it alone. If not, the length is tested, and then the search goes on
without that piece, since another may say the same. Putting back missing sentences works the same way.

A real model is not tidy. Any small edit can flip its answer, and at temperature 0 it flips every time.
So a cure must survive a further, harmless edit, and such an edit must not be a cure by itself.

Below, `prior` is the chance that a variant goes wrong before any call is made, and `doubt` is the chance
of error at which a question stops making calls. A poor prior costs calls, since every claim is confirmed.
"""

from collections.abc import Sequence
from itertools import count, repeat
from math import ceil

from ctxdbg.experiments.search.confirmation import Claim, confirmed, second_is_better
from ctxdbg.experiments.search.history import SearchHistory
from ctxdbg.experiments.search.length import length_claim
from ctxdbg.experiments.search.pieces import Pieces
from ctxdbg.experiments.search.terms import (
    UNCHANGED,
    AnswerOutcome,
    AnswerTally,
    Ask,
    Conclusion,
    Diagnosis,
    Obstacle,
    OutOfCallsError,
    Piece,
    Variant,
)

_DOUBTS = (0.05, 0.02, 0.005)
"""If a claim is not confirmed, the search starts again with the next of these."""
_MOST_CAUSES = 5
_LEAST_OTHER_PIECES = 4
"""With fewer pieces beside the cause, no cut is small enough to be harmless."""
_SECTIONS = 6


def find_cause(pieces: Sequence[Piece], ask: Ask, ask_afresh: Ask) -> Conclusion:
    """`pieces` are in the order in which the model reads them, and the missing ones are last.

    The same answers always lead to the same calls, so `ask` can replay those of an interrupted search.
    """
    history = SearchHistory(pieces, ask)

    def ask_and_keep(variant: Variant) -> AnswerOutcome:
        history.add(variant, outcome := ask_afresh(variant))
        return outcome

    try:
        for doubt in _DOUBTS:
            claim = _Attempt(Pieces(pieces, seed=doubt), history, doubt).claim()
            if claim and (conclusion := confirmed(claim, ask_and_keep)):
                if conclusion.after and not _is_convincing(pieces, conclusion.causes, conclusion.after):
                    return Conclusion(Diagnosis.UNDECIDED, obstacle=Obstacle.NO_GOOD_ANSWERS)
                return conclusion
    except OutOfCallsError:
        return Conclusion(Diagnosis.UNDECIDED, obstacle=Obstacle.OUT_OF_CALLS)
    return Conclusion(Diagnosis.UNDECIDED, obstacle=Obstacle.NOT_CONFIRMED)


def _is_convincing(pieces: Sequence[Piece], causes: Sequence[int], after: AnswerTally) -> bool:
    """A change that turns bad answers into useless ones proves nothing, unless it cuts the bad answer out."""
    return after.recovered or all(pieces[position].holds_bad_answer for position in causes)


class _Attempt:
    def __init__(self, pieces: Pieces, history: SearchHistory, doubt: float) -> None:
        self._pieces, self._history, self._doubt = pieces, history, doubt
        self._small_doubt = doubt / 5

    def claim(self) -> Claim | None:
        present, missing = self._pieces.present, self._pieces.missing
        not_reproduced = Claim(Conclusion(Diagnosis.NOT_REPRODUCED), repeat(UNCHANGED))
        # Test lost instructions first. Cutting what one forbids would also help, but is not the cause.
        if self._restoring_cures(prior=0.75, doubt=self._doubt):
            return self._claim_among(missing, Diagnosis.MISSING) if self._reproduces() else not_reproduced
        step = self._history.first_wrong(present, UNCHANGED, at_once=0.2, never=0.05, doubt=self._doubt)
        if step > len(present):
            return None if self._reproduces() else not_reproduced
        if step:
            return self._claim_about(present[step - 1])
        # Even the question alone goes wrong. A missing sentence would explain that too, so look again.
        if self._restoring_cures(prior=0.5, doubt=self._doubt / 10):
            return self._claim_among(missing, Diagnosis.MISSING)
        return self._claim_in_a_section() or Claim(Conclusion(Diagnosis.MODEL), repeat(frozenset(present)))

    def _claim_about(self, suspect: int) -> Claim | None:
        present = self._pieces.present
        if not self._cures(suspect):
            surer = self._suspect(present, UNCHANGED, self._small_doubt)
            suspect = suspect if surer is None else surer
        if not self._cures(suspect) and (claim := self._length_claim(suspect)):
            return claim
        if not (causes := self._causes(present, suspect)):
            return None
        return self._accusation(Diagnosis.PRESENT, self._better_cause(causes)) or self._length_claim(suspect)

    def _claim_among(self, candidates: list[int], diagnosis: Diagnosis) -> Claim | None:
        suspect = self._suspect(candidates, UNCHANGED, self._doubt)
        causes = [] if suspect is None else self._causes(candidates, suspect)
        return self._accusation(diagnosis, causes) if causes else None

    def _claim_in_a_section(self) -> Claim | None:
        """The question alone goes wrong, but the context may hold both the answer and what overrides it."""
        present = self._pieces.present
        size = ceil(len(present) / _SECTIONS) or 1
        sections = [present[start : start + size] for start in range(0, len(present), size)]
        likeliest = sorted(present, key=lambda position: -self._pieces.all[position].suspicion)
        for section in [*([position] for position in likeliest[:2]), *reversed(sections)]:
            cut = frozenset(section)
            still_wrong = self._history.goes_wrong(repeat(cut), prior=0.9, doubt=self._doubt, least_calls=1)
            cured = not still_wrong and self._history.tally(cut).recovered
            if cured and (claim := self._claim_among(section, Diagnosis.PRESENT)):
                return claim
        return None

    def _length_claim(self, suspect: int) -> Claim | None:
        return length_claim(self._pieces, suspect, self._history, self._small_doubt)

    def _suspect(self, candidates: list[int], changed: Variant, doubt: float) -> int | None:
        order = [position for position in candidates if position not in changed]
        step = self._history.first_wrong(order, changed, at_once=0.02, never=0.02, doubt=doubt)
        return order[step - 1] if 0 < step <= len(order) else None

    def _causes(self, candidates: list[int], suspect: int) -> list[int]:
        """Add suspects until changing them all is a cure, then drop those that the cure does not need."""
        causes = [suspect]
        while not self._cures(*causes):
            if len(causes) == _MOST_CAUSES:
                return []
            if (further := self._suspect(candidates, self._pieces.with_copies(*causes), self._doubt)) is None:
                return []
            causes.append(further)
        for cause in causes[:-1]:
            others = [other for other in causes if other != cause]
            change = repeat(self._pieces.with_copies(*others))
            if not self._history.goes_wrong(change, prior=0.4, doubt=self._small_doubt):
                causes = others
        return causes

    def _better_cause(self, causes: list[int]) -> list[int]:
        """Prefer a cut that gives good answers to one that only confuses the model."""
        if _is_convincing(self._pieces.all, causes, self._answers_without(*causes)):
            return causes
        candidates = [position for position in self._pieces.present if position not in causes]
        other = self._suspect(candidates, UNCHANGED, self._doubt)
        if other is not None and self._cures(other) and self._answers_without(other).recovered:
            return [other]
        return causes

    def _accusation(self, diagnosis: Diagnosis, causes: list[int]) -> Claim | None:
        """Claim these causes, if other edits of the same size do not do what their cure does."""
        pieces, cure = self._pieces, self._pieces.with_copies(*causes)
        size = pieces.tokens(cure)
        to_cut = [position for position in pieces.present if position not in cure]
        to_restore = [position for position in pieces.missing if position not in cure]
        groups = [to_cut] if len(to_cut) >= _LEAST_OTHER_PIECES else []
        if diagnosis is Diagnosis.MISSING and len(to_restore) > 1:
            groups.append(to_restore)
        edits = (UNCHANGED.union(*(pieces.stretch(group, size) for group in groups)) for _ in count())
        if not groups:
            holds = True
        elif self._history.contradictions > 1:
            # This model's answers vary, so it is enough that other edits leave the answer bad.
            holds = self._history.goes_wrong(edits, prior=0.8, doubt=self._doubt, least_calls=2)
        else:
            pairs = ((edit, edit | cure) for edit in edits)
            significance = self._doubt * (4 if self._history.contradictions else 1)
            holds = second_is_better(pairs, self._history.ask, significance)
        return Claim(Conclusion(diagnosis, tuple(sorted(causes))), repeat(cure)) if holds else None

    def _reproduces(self) -> bool:
        return self._history.goes_wrong(repeat(UNCHANGED), prior=0.7, doubt=self._doubt)

    def _restoring_cures(self, prior: float, doubt: float) -> bool:
        restored = frozenset(self._pieces.missing)
        return bool(restored) and not self._history.goes_wrong(repeat(restored), prior=prior, doubt=doubt)

    def _cures(self, *positions: int) -> bool:
        change = self._pieces.with_copies(*positions)
        return not self._history.goes_wrong(repeat(change), prior=0.2, doubt=self._doubt)

    def _answers_without(self, *positions: int) -> AnswerTally:
        return self._history.tally(self._pieces.with_copies(*positions))
