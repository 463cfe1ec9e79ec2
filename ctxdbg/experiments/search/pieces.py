"""Builds variants from the pieces of a context."""

from collections.abc import Iterable, Sequence
from itertools import count

from ctxdbg.experiments.search.terms import Piece, Variant

_GOLDEN_RATIO = 0.618
"""The fractional parts of its multiples spread evenly between 0 and 1, however many are taken."""


class Pieces:
    """Each piece is named by its position. `seed` decides where the stretches start."""

    def __init__(self, pieces: Sequence[Piece], seed: float) -> None:
        self.all = pieces
        self.present = [position for position, piece in enumerate(pieces) if not piece.missing]
        self.missing = [position for position, piece in enumerate(pieces) if piece.missing]
        self._starts = count(seed, _GOLDEN_RATIO)

    def tokens(self, positions: Iterable[int]) -> int:
        return sum(self.all[position].tokens for position in positions)

    def with_copies(self, *positions: int) -> Variant:
        """Return the variant that changes these pieces, and every other piece with the same text."""
        texts = {self.all[position].text for position in positions}
        return frozenset(position for position, piece in enumerate(self.all) if piece.text in texts)

    def stretch(self, positions: list[int], tokens: float) -> Variant:
        """Take about this many tokens of neighbouring pieces, each time from another place."""
        first, taken = int(next(self._starts) % 1 * len(positions)), []
        for position in positions[first:] + positions[:first]:
            if tokens <= 0:
                break
            taken.append(position)
            tokens -= self.all[position].tokens
        return frozenset(taken)
