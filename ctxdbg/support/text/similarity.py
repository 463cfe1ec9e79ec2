"""How alike two texts are, and where they share their wording."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice

import xxhash

from ctxdbg.support.text.regex import lazy_regex

# The letter of an escape such as \n is no part of the next word. Each Chinese character is a word.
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
        return [*(word.start(1) for word in WORD.finditer(self.text)), len(self.text)]


def words_of(text: str) -> list[str]:
    """Return a text's words in order. Each Chinese character is a word."""
    unescaped = text.replace("\\n", " ").replace("\\r", " ").replace("\\t", " ") if "\\" in text else text
    return _ascii_words(unescaped) or WORD.findall(text)


def beyond_ascii(text: str) -> str:
    """Return the characters that are not ASCII. They are few in most texts, and so quick to search."""
    return "" if text.isascii() else text.encode(errors="ignore").translate(None, _ASCII).decode()


def has_chinese(text: str) -> bool:
    return not text.isascii() and _CHINESE.search(text) is not None


def terms(text: str) -> set[str]:
    """Return the lower-case words of a text; for Chinese, each pair of neighbouring characters."""
    lowered = text.lower()
    if words := _ascii_words(lowered):
        return set(words)
    found: set[str] = set()
    for run in set(_TERM.findall(lowered)):
        if len(run) > 2 and has_chinese(run):
            found.update(run[start : start + 2] for start in range(len(run) - 1))
        else:
            found.add(run)
    return found


def _ascii_words(text: str) -> list[str]:
    """Return the words of a text in which all are ASCII, else none. A pattern is far slower."""
    if any(map(str.isalnum, beyond_ascii(text))):
        return []
    return text.encode("ascii", "replace").translate(_ONLY_WORDS).decode().split()


def containment(ours: set[str], theirs: set[str]) -> float:
    """Return the share of the smaller set that the larger one holds."""
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 0.0


def dice(ours: set[str], theirs: set[str]) -> float:
    """Return how much two sets overlap, from 0 to 1. Two empty sets are alike."""
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def common_start(ours: Sequence[object], theirs: Sequence[object]) -> int:
    """Return how many characters or items both start with. Halving keeps the comparing in C."""
    low, high = 0, min(len(ours), len(theirs))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if ours[low:middle] == theirs[low:middle] else (low, middle - 1)
    return low


def common_end(ours: str, theirs: str) -> int:
    """Return how many characters both end with."""
    low, high = 0, min(len(ours), len(theirs))
    while low < high:
        middle = (low + high + 1) // 2
        alike = ours[-middle : -low or None] == theirs[-middle : -low or None]
        low, high = (middle, high) if alike else (low, middle - 1)
    return low


def digest(text: str) -> int:
    """A hash of a text that is the same in every process."""
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace"))
