"""Small text helpers that every layer may use."""

import re
from collections.abc import Sequence

_CJK = "\u3400-\u9fff"
_CHINESE = re.compile(f"[{_CJK}]")
_TERM = re.compile(rf"[{_CJK}]+|[^\W{_CJK}]+")
_QUOTATION = re.compile("“[^”]*”")
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def safe(text: str) -> str:
    """Spell out the characters that would act on a terminal or reorder what it shows."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def has_chinese(text: str) -> bool:
    return not text.isascii() and _CHINESE.search(text) is not None


def terms(text: str) -> set[str]:
    """Return the lower-case words of a text; for Chinese, each pair of neighbouring characters."""
    found: set[str] = set()
    for run in _TERM.findall(text.lower()):
        if len(run) > 2 and has_chinese(run):
            found.update(run[start : start + 2] for start in range(len(run) - 1))
        else:
            found.add(run)
    return found


def containment(ours: set[str], theirs: set[str]) -> float:
    """Return the share of the smaller set that the larger one holds."""
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 0.0


def common_start(ours: Sequence[object], theirs: Sequence[object]) -> int:
    """Return how many characters or items both start with. Halving keeps the comparing in C."""
    low, high = 0, min(len(ours), len(theirs))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if ours[low:middle] == theirs[low:middle] else (low, middle - 1)
    return low


def excerpt(text: str, limit: int = 60) -> str:
    """Return the start of a text, on one line."""
    head = text.lstrip()[: limit * 8]
    line = " ".join(head.split())
    whole = len(line) <= limit and len(head) < limit * 8
    return line if whole else line[: limit - 1].rstrip() + "…"


def quote(text: str, limit: int = 60) -> str:
    """Mark trace text inside a sentence of ours, so that `without_quotes` can take it out."""
    return f"“{excerpt(text, limit).translate(_STRAIGHT_QUOTES)}”"


def without_quotes(sentence: str) -> str:
    return _QUOTATION.sub("“…”", sentence)


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def amount(tokens: int, exact: bool) -> str:
    """Write a token count, with `~` where it is an estimate."""
    return f"{tokens:,}" if exact or not tokens else f"~{tokens:,}"
