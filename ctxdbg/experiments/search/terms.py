"""What the search is given, and what it returns."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple, Self

from msgspec import Struct


class Piece(NamedTuple):
    """Something that a variant can change: a sentence to cut, or a missing sentence to put back."""

    text: str
    tokens: int
    block: int
    """The pieces of one block share this number."""
    suspicion: float = 1.0
    """How likely it is to be the cause, relative to the others. It only decides where to look first."""
    missing: bool = False
    holds_bad_answer: bool = False
    """True if the text matches the pattern of a bad answer, and not that of a good one."""


Variant = frozenset[int]
"""The positions of the pieces that are changed."""
UNCHANGED: Variant = frozenset()


class AnswerOutcome(StrEnum):
    BAD = "bad"
    GOOD = "good"
    NEITHER = "neither"


Ask = Callable[[Variant], AnswerOutcome]
"""Gets one answer for a variant. It raises `OutOfCallsError` when no call is left."""


class OutOfCallsError(Exception):
    """The limit on calls is reached."""


class AnswerTally(NamedTuple):
    bad: int = 0
    good: int = 0
    of: int = 0

    @classmethod
    def from_outcomes(cls, outcomes: Iterable[AnswerOutcome | None]) -> Self:
        listed = list(outcomes)
        return cls(listed.count(AnswerOutcome.BAD), listed.count(AnswerOutcome.GOOD), len(listed))

    @property
    def recovered(self) -> bool:
        """True if at least half of the answers that are not bad are really good."""
        return 2 * self.good >= self.of - self.bad


class Diagnosis(StrEnum):
    PRESENT = "present"
    MISSING = "missing"
    LENGTH = "length"
    MODEL = "model"
    NOT_REPRODUCED = "not_reproduced"
    UNDECIDED = "undecided"
    UNTESTED = "untested"


class Obstacle(StrEnum):
    """Why a search is undecided."""

    OUT_OF_CALLS = "out_of_calls"
    NOT_CONFIRMED = "not_confirmed"
    NO_GOOD_ANSWERS = "no_good_answers"
    NO_BAD_PATTERN = "no_bad_pattern"


class Conclusion(Struct, frozen=True):
    diagnosis: Diagnosis
    causes: tuple[int, ...] = ()
    """The positions of pieces. The cure needs every one of them to be changed."""
    length: int | None = None
    """For `LENGTH`: the total size of the pieces, in tokens, at which the answers start to go wrong."""
    before: AnswerTally | None = None
    """Fresh answers to the unchanged call."""
    after: AnswerTally | None = None
    """Fresh answers with the cure, or for `MODEL` to the question alone."""
    obstacle: Obstacle | None = None
