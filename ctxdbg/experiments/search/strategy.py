"""The order in which the possible causes are tested.

The search keeps the start of the context and cuts the rest, so its calls share a cached prefix. It finds
the piece with which the answers start to go wrong. That piece is only a suspect: it becomes a cause if
the whole context is cured by cutting it alone. If not, the length is tested, and then the search goes on
without that piece, since another may say the same. Putting back missing sentences works the same way.

A real model is not tidy. Any small edit can flip its answer, and at temperature 0 it flips every time.
So a cure must survive a further, harmless edit, and such an edit must not be a cure by itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, repeat
from typing import NamedTuple

from ctxdbg.experiments.search.confirmation import confirmed, second_is_better
from ctxdbg.experiments.search.evidence import Evidence
from ctxdbg.experiments.search.terms import (
    UNCHANGED,
    Ask,
    Conclusion,
    Diagnosis,
    Obstacle,
    Outcome,
    OutOfCallsError,
    Piece,
    Tally,
    Variant,
)

_DOUBTS = (0.05, 0.02, 0.005)
"""The chance of error that each question accepts. If a result is not confirmed, the next one is used."""
_MOST_CAUSES = 5
_LEAST_BYSTANDERS = 4
_SECTIONS = 6
_SHORTER = 0.75
_CALLS_PER_LENGTH = 5
_GOLDEN_RATIO = 0.618
"""Its multiples spread evenly round a circle, however many are taken."""


class _Claim(NamedTuple):
    conclusion: Conclusion
    variants: Iterator[Variant]
    """What the confirmation compares with the unchanged call."""


def find_cause(pieces: Sequence[Piece], ask: Ask, ask_afresh: Ask) -> Conclusion:
    """`pieces` are in the order in which the model reads them, and the missing ones are last.

    The same answers always lead to the same calls, so `ask` can replay those of an interrupted search.
    """
    evidence = Evidence(pieces, ask)

    def ask_and_keep(variant: Variant) -> Outcome:
        evidence.add(variant, outcome := ask_afresh(variant))
        return outcome

    try:
        for doubt in _DOUBTS:
            claim = _Attempt(pieces, evidence, doubt).claim()
            if claim and (conclusion := confirmed(*claim, ask_and_keep)):
                if conclusion.after and not _is_convincing(pieces, conclusion.causes, conclusion.after):
                    return Conclusion(Diagnosis.UNDECIDED, obstacle=Obstacle.NO_GOOD_ANSWERS)
                return conclusion
    except OutOfCallsError:
        return Conclusion(Diagnosis.UNDECIDED, obstacle=Obstacle.OUT_OF_CALLS)
    return Conclusion(Diagnosis.UNDECIDED, obstacle=Obstacle.NOT_CONFIRMED)


def _is_convincing(pieces: Sequence[Piece], causes: Sequence[int], after: Tally) -> bool:
    """A change that turns bad answers into useless ones proves nothing, unless it cuts the bad answer out."""
    return after.recovered or all(pieces[position].holds_bad_answer for position in causes)


class _Attempt:
    def __init__(self, pieces: Sequence[Piece], evidence: Evidence, doubt: float) -> None:
        self._pieces, self._evidence, self._doubt = pieces, evidence, doubt
        self._present = [position for position, piece in enumerate(pieces) if not piece.missing]
        self._missing = [position for position, piece in enumerate(pieces) if piece.missing]
        self._places = count(doubt, _GOLDEN_RATIO)

    def claim(self) -> _Claim | None:
        # A lost instruction comes first. Cutting what it forbids would also cure, but that is not the fault.
        if self._restoring_cures(prior=0.75, doubt=self._doubt):
            return self._missing_claim() if self._reproduces() else self._not_reproduced()
        step = self._evidence.first_wrong(
            self._present, UNCHANGED, at_once=0.2, never=0.05, doubt=self._doubt
        )
        if step > len(self._present):
            return None if self._reproduces() else self._not_reproduced()
        if step:
            return self._present_claim(self._present, self._present[step - 1])
        if self._restoring_cures(prior=0.5, doubt=self._doubt / 10):
            return self._missing_claim()
        return self._claim_within_a_section() or self._model_claim()

    def _restoring_cures(self, prior: float, doubt: float) -> bool:
        return bool(self._missing) and not self._evidence.always_wrong(frozenset(self._missing), prior, doubt)

    def _reproduces(self) -> bool:
        return self._evidence.always_wrong(UNCHANGED, 0.7, self._doubt)

    def _not_reproduced(self) -> _Claim:
        return _Claim(Conclusion(Diagnosis.NOT_REPRODUCED), repeat(UNCHANGED))

    def _model_claim(self) -> _Claim:
        return _Claim(Conclusion(Diagnosis.MODEL), repeat(frozenset(self._present)))

    def _missing_claim(self) -> _Claim | None:
        suspect = self._suspect(self._missing, UNCHANGED)
        causes = None if suspect is None else self._causes(self._missing, suspect)
        return self._accusation(Diagnosis.MISSING, causes) if causes else None

    def _present_claim(self, candidates: list[int], suspect: int) -> _Claim | None:
        if not self._cures(self._copies(suspect)):
            surer = self._suspect(candidates, UNCHANGED, self._doubt / 5)
            suspect = suspect if surer is None else surer
        if not self._cures(self._copies(suspect)) and (claim := self._length_claim(suspect)):
            return claim
        if not (causes := self._causes(candidates, suspect)):
            return None
        claim = self._accusation(Diagnosis.PRESENT, self._better_cause(candidates, causes))
        return claim or self._length_claim(suspect)

    def _claim_within_a_section(self) -> _Claim | None:
        """The question alone goes wrong, but the context may hold both the answer and what overrides it."""
        size = -(-len(self._present) // _SECTIONS) or 1
        sections = [self._present[start : start + size] for start in range(0, len(self._present), size)]
        likeliest = sorted(self._present, key=lambda position: -self._pieces[position].suspicion)
        for section in [*([position] for position in likeliest[:2]), *reversed(sections)]:
            cut = frozenset(section)
            still_wrong = self._evidence.goes_wrong(repeat(cut), 0.9, self._doubt, least_calls=1)
            if still_wrong or not self._evidence.tally(cut).recovered:
                continue
            suspect = self._suspect(section, UNCHANGED)
            causes = None if suspect is None else self._causes(section, suspect)
            if causes and (claim := self._accusation(Diagnosis.PRESENT, causes)):
                return claim
        return None

    def _suspect(self, candidates: list[int], changed: Variant, doubt: float = 0) -> int | None:
        order = [position for position in candidates if position not in changed]
        step = self._evidence.first_wrong(
            order, changed, at_once=0.02, never=0.02, doubt=doubt or self._doubt
        )
        return order[step - 1] if 0 < step <= len(order) else None

    def _causes(self, candidates: list[int], suspect: int) -> list[int]:
        """Add suspects until changing them all is a cure, then drop those that the cure does not need."""
        causes = [suspect]
        while not self._cures(self._copies(*causes)):
            if len(causes) == _MOST_CAUSES:
                return []
            if (further := self._suspect(candidates, self._copies(*causes))) is None:
                return []
            causes.append(further)
        for cause in causes[:-1]:
            others = [other for other in causes if other != cause]
            if not self._evidence.always_wrong(self._copies(*others), 0.4, self._doubt / 5):
                causes = others
        return causes

    def _better_cause(self, candidates: list[int], causes: list[int]) -> list[int]:
        """Prefer a cut that gives good answers to one that only makes the model lose the thread."""
        if _is_convincing(self._pieces, causes, self._evidence.tally(self._copies(*causes))):
            return causes
        other = self._suspect([position for position in candidates if position not in causes], UNCHANGED)
        if other is None or not self._cures(self._copies(other)):
            return causes
        return [other] if self._evidence.tally(self._copies(other)).recovered else causes

    def _accusation(self, diagnosis: Diagnosis, causes: list[int]) -> _Claim | None:
        """Make a different harmless edit in each pair of calls, and the cure in only the second."""
        cure = self._copies(*causes)
        size = self._tokens(cure)
        to_cut = [position for position in self._present if position not in cure]
        to_restore = [position for position in self._missing if position not in cure]
        bystanders = [to_cut] if len(to_cut) >= _LEAST_BYSTANDERS else []
        if diagnosis is Diagnosis.MISSING and len(to_restore) > 1:
            bystanders.append(to_restore)
        edits = (UNCHANGED.union(*(self._stretch(kind, size) for kind in bystanders)) for _ in count())
        if not bystanders:
            holds = True
        elif self._evidence.contradictions > 1:
            # A model that answers at random is not balanced on an edge, so the edits alone are enough.
            holds = self._evidence.goes_wrong(edits, 0.8, self._doubt, least_calls=2)
        else:
            pairs = ((edit, edit | cure) for edit in edits)
            significance = self._doubt * (4 if self._evidence.contradictions else 1)
            holds = second_is_better(pairs, self._evidence.ask, significance)
        return _Claim(Conclusion(diagnosis, tuple(sorted(causes))), repeat(cure)) if holds else None

    def _length_claim(self, suspect: int) -> _Claim | None:
        """The start, up to the suspect, goes wrong. If only its length matters, any shorter part is fine.

        Any somewhat longer selection then goes wrong too. The short ones keep the suspect
        and what follows it closely, and the long ones do not, since the cause may be just there.
        """
        start, rest = self._present[:suspect], self._present[suspect:]
        close = 1 + min(len(start) // 4, len(rest) // 3)
        near, far = frozenset(rest[:close]), frozenset(rest[close:])
        length = self._tokens([*start, suspect])
        if (excess := self._tokens([*start, *near]) - _SHORTER * length) > self._tokens(start):
            return None
        spare = max(self._tokens([*start, *far]) - length / _SHORTER, 0)
        from_start = min(spare / 2, length / 3)
        short = (far | self._stretch(start, excess) for _ in count())
        long = (
            near | self._stretch(start, from_start) | self._stretch(rest[close:], spare - from_start)
            for _ in count()
        )
        if self._evidence.goes_wrong(short, 0.7, self._doubt / 5, _CALLS_PER_LENGTH):
            return None
        at_the_end = self._tokens(far) < 2 * self._tokens([suspect])
        if not (at_the_end or self._evidence.goes_wrong(long, 0.5, self._doubt / 5, _CALLS_PER_LENGTH)):
            return None
        return _Claim(Conclusion(Diagnosis.LENGTH, length=length), short)

    def _cures(self, change: Variant) -> bool:
        return not self._evidence.always_wrong(change, 0.2, self._doubt)

    def _tokens(self, positions: Iterable[int]) -> int:
        return sum(self._pieces[position].tokens for position in positions)

    def _copies(self, *positions: int) -> Variant:
        texts = {self._pieces[position].text for position in positions}
        return frozenset(position for position, piece in enumerate(self._pieces) if piece.text in texts)

    def _stretch(self, positions: list[int], tokens: float) -> Variant:
        """Take about this many tokens of neighbouring pieces, each time from another place."""
        first, taken = int(next(self._places) % 1 * len(positions)), []
        for position in positions[first:] + positions[:first]:
            if tokens <= 0:
                break
            taken.append(position)
            tokens -= self._pieces[position].tokens
        return frozenset(taken)
