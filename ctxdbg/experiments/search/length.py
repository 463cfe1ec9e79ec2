"""Tests whether the length of the context causes the bad answer, whatever its text."""

from itertools import count

from ctxdbg.experiments.search.confirmation import Claim
from ctxdbg.experiments.search.history import SearchHistory
from ctxdbg.experiments.search.pieces import Pieces
from ctxdbg.experiments.search.terms import Conclusion, Diagnosis

_SHORTER = 0.75
_LEAST_CALLS = 5


def length_claim(pieces: Pieces, suspect: int, history: SearchHistory, doubt: float) -> Claim | None:
    """The answers are known to go wrong once the context reaches `suspect`.

    If only the length matters, any shorter selection is fine and any longer one goes wrong. To tell
    that from a cause in the text, the short selections keep the suspect and the pieces just after it,
    and the long ones leave them out.
    """
    start, rest = pieces.present[:suspect], pieces.present[suspect:]
    near_count = 1 + min(len(start) // 4, len(rest) // 3)
    near, far = rest[:near_count], rest[near_count:]
    length = pieces.tokens([*start, suspect])

    excess = pieces.tokens(start + near) - _SHORTER * length
    if excess > pieces.tokens(start):
        return None
    short = (pieces.stretch(start, excess).union(far) for _ in count())
    if history.goes_wrong(short, prior=0.7, doubt=doubt, least_calls=_LEAST_CALLS):
        return None

    spare = max(pieces.tokens(start + far) - length / _SHORTER, 0)
    from_start = min(spare / 2, length / 3)
    long = (
        pieces.stretch(start, from_start).union(near, pieces.stretch(far, spare - from_start))
        for _ in count()
    )
    can_be_longer = pieces.tokens(far) >= 2 * pieces.tokens([suspect])
    if can_be_longer and not history.goes_wrong(long, prior=0.5, doubt=doubt, least_calls=_LEAST_CALLS):
        return None
    return Claim(Conclusion(Diagnosis.LENGTH, length=length), short)
