"""Measures how similar two texts are, and finds the passages that they share."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice

import xxhash

from ctxdbg.support.text.regex import lazy_regex

# In an escape such as \n, the letter is not part of the next word. Each Chinese character is a word.
WORD = lazy_regex(r"(?:(?<=\\)[nrt])?+([\u3400-\u9fff]|[^\W\u3400-\u9fff]+)")

_CJK = "\u3400-\u9fff"
_CHINESE = lazy_regex(f"[{_CJK}]")
_TERM = lazy_regex(rf"[{_CJK}]+|[^\W{_CJK}]+")
_ASCII = bytes(range(128))
_ONLY_WORDS = bytes(byte if chr(byte).isalnum() or chr(byte) == "_" else ord(" ") for byte in range(256))


class Shingled:
    """A text, and a hash for each run of `width` words in it."""

    def __init__(self, text: str, width: int) -> None:
        self.text = text
        self.width = width
        words = words_of(text)
        self.hashes = list(map(hash, zip(*(islice(words, n, None) for n in range(width)), strict=False)))

    def passages(self, marks: Iterable[bool], min_words: int) -> Iterator[range]:
        """Yield each run of consecutive marked hashes that covers at least `min_words` words."""
        start = 0
        for marked, group in groupby(marks):
            end = start + sum(1 for _ in group)
            if marked and end - start + self.width - 1 >= min_words:
                yield range(start, end)
            start = end

    def wording(self, passage: range, *, whole: bool = True) -> str:
        """Return the text of a passage. Unless `whole` is set, stop where the next passage would begin."""
        stop = passage.stop + (self.width - 1 if whole else 0)
        return self.text[self._starts[passage.start] : self._starts[stop]]

    @cached_property
    def _starts(self) -> list[int]:
        return [*(word.start(1) for word in WORD.finditer(self.text)), len(self.text)]


def words_of(text: str) -> list[str]:
    """Return a text's words in order. Each Chinese character is a word."""
    unescaped = text.replace("\\n", " ").replace("\\r", " ").replace("\\t", " ") if "\\" in text else text
    return _ascii_words(unescaped) or WORD.findall(text)


def non_ascii(text: str) -> str:
    """Return the non-ASCII characters. Most texts have few, so the result is fast to search."""
    return "" if text.isascii() else text.encode(errors="ignore").translate(None, _ASCII).decode()


def has_chinese(text: str) -> bool:
    return not text.isascii() and _CHINESE.search(text) is not None


def terms(text: str) -> set[str]:
    """Return the lower-case words of a text; for Chinese, each pair of neighbouring characters."""
    lowered = text.lower()
    if words := _ascii_words(lowered):
        return set(words)
    result: set[str] = set()
    for run in set(_TERM.findall(lowered)):
        if len(run) > 2 and has_chinese(run):
            result.update(run[start : start + 2] for start in range(len(run) - 1))
        else:
            result.add(run)
    return result


def _ascii_words(text: str) -> list[str]:
    """Return the words if all of them are ASCII, or else an empty list. This is much faster than a regex."""
    if any(map(str.isalnum, non_ascii(text))):
        return []
    return text.encode("ascii", "replace").translate(_ONLY_WORDS).decode().split()


def containment(left: set[str], right: set[str]) -> float:
    """Return the share of the smaller set that the larger one holds."""
    return len(left & right) / min(len(left), len(right)) if left and right else 0.0


def dice(left: set[str], right: set[str]) -> float:
    """Return how much two sets overlap, from 0 to 1. Two empty sets give 1."""
    return 2 * len(left & right) / (len(left) + len(right)) if left or right else 1.0


def common_start(left: Sequence[object], right: Sequence[object]) -> int:
    """Return the length of the common prefix. Binary search lets C code do the comparing."""
    low, high = 0, min(len(left), len(right))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if left[low:middle] == right[low:middle] else (low, middle - 1)
    return low


def common_end(left: str, right: str) -> int:
    """Return the length of the common suffix."""
    low, high = 0, min(len(left), len(right))
    while low < high:
        middle = (low + high + 1) // 2
        equal = left[-middle : -low or None] == right[-middle : -low or None]
        low, high = (middle, high) if equal else (low, middle - 1)
    return low


def digest(text: str) -> int:
    """Return a hash of a text that is the same in every process."""
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace"))
