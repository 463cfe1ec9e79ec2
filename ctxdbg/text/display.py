"""Small text helpers that every layer may use."""

import re

_QUOTATION = re.compile("“[^”]*”")
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def safe(text: str) -> str:
    """Spell out the characters that would act on a terminal or reorder what it shows."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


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
