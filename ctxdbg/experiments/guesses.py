"""Ranks passages by their similarity to an answer. This proves nothing: it says where to look first."""

from collections import Counter
from collections.abc import Sequence
from math import log

from ctxdbg.support.text.similarity import terms

_SHARE_OF_MATCHES = 0.7
_SHARE_OF_WORDS = 0.3


def likeness(texts: Sequence[str], matches: Sequence[bool], answer: str, question: str) -> list[float]:
    """Return a share for each text; together they make at most 1.

    A text counts if it `matches` the pattern of a bad answer, and by the rare words that it shares with the
    answer. The question's words do not count, since any answer repeats them.
    """
    telling = terms(answer) - terms(question)
    shared = [terms(text) & telling for text in texts]
    counts = Counter(term for words in shared for term in words)
    overlaps = [sum(log(1 + len(texts) / counts[term]) for term in words) ** 3 for words in shared]
    all_overlaps, all_matches = sum(overlaps) or 1, sum(matches) or 1
    return [
        _SHARE_OF_WORDS * overlap / all_overlaps + _SHARE_OF_MATCHES * match / all_matches
        for overlap, match in zip(overlaps, matches, strict=True)
    ]
