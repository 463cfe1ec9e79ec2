"""Finds the same wording inside different texts, by the hashes of runs of words and not pair by pair."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice

# The letter of an escape such as \n is no part of the next word. Each Chinese character is a word.
_WORD = re.compile(r"(?:(?<=\\)[nrt])?+([\u3400-\u9fff]|[^\W\u3400-\u9fff]+)")


class Shingled:
    """A text, and a hash for each run of `width` words in it."""

    def __init__(self, text: str, width: int) -> None:
        self.text = text
        self.width = width
        words = _WORD.findall(text)
        self.hashes = list(map(hash, zip(*(islice(words, n, None) for n in range(width)), strict=False)))

    def passages(self, marks: Iterable[bool], least_words: int) -> Iterator[range]:
        """Yield the unbroken stretches of marked hashes that cover enough words."""
        start = 0
        for marked, group in groupby(marks):
            end = start + sum(1 for _ in group)
            if marked and end - start + self.width - 1 >= least_words:
                yield range(start, end)
            start = end

    def wording(self, stretch: range, *, whole: bool = True) -> str:
        """Return a stretch's text. Unless `whole`, it ends where the next stretch would begin."""
        stop = stretch.stop + (self.width - 1 if whole else 0)
        return self.text[self._starts[stretch.start] : self._starts[stop]]

    @cached_property
    def _starts(self) -> list[int]:
        return [*(word.start(1) for word in _WORD.finditer(self.text)), len(self.text)]
