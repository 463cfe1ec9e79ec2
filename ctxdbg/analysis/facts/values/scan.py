"""Finds the dates, times, identifiers and amounts in a text. No two of them overlap."""

import re
from datetime import date
from itertools import chain
from string import ascii_letters

from ctxdbg.analysis.facts.values.amounts import find_amounts
from ctxdbg.analysis.facts.values.dates import find_dates
from ctxdbg.analysis.facts.values.identifiers import find_identifiers
from ctxdbg.analysis.facts.values.times import find_times
from ctxdbg.analysis.facts.values.value import Value
from ctxdbg.support.text.regex import lazy_regex

_WIDE = "０１２３４５６７８９％＄：～－＋（）＝＃．／"
_PLAIN = {ord(char): ord(char) - 0xFEE0 for char in _WIDE}
_PLAIN |= {ord(char) + 0xFEE0: ord(char) for char in ascii_letters}
_PLAIN |= str.maketrans("’￥\u00a0\u3000", "'¥  ")
_DOTTED_DATE = lazy_regex(r"20\d\d\.[01]?\d\.[0-3]?\d|[0-3]\d\.[0-3]\d\.20\d\d")


def plain(text: str) -> str:
    """Replace full-width and typographic characters, one for one, so that offsets stay valid."""
    return text if text.isascii() else text.translate(_PLAIN)


def squashed(text: str) -> str:
    """Drop case, spaces and punctuation, in which copies of a Chinese name differ."""
    return re.sub(r"[\W_]+", "", text.lower())


def find_values(text: str, today: date | None = None) -> list[Value]:
    """Return the values of a `plain` text, in order."""
    taken = bytearray(len(text))
    values = []
    identifiers = (
        value for value in find_identifiers(text) if not _DOTTED_DATE.fullmatch(text, value.start, value.end)
    )
    for value in chain(identifiers, find_dates(text, today), find_times(text)):
        if not any(taken[value.start : value.end]):
            taken[value.start : value.end] = b"\1" * (value.end - value.start)
            values.append(value)
    values += find_amounts(blank(text, values))
    return sorted(values, key=lambda value: value.start)


def blank(text: str, values: list[Value]) -> str:
    """Overwrite the values with a character that no pattern takes for a word."""
    pieces, position = [], 0
    for value in sorted(values, key=lambda value: value.start):
        pieces += [text[position : value.start], "\0" * (value.end - max(value.start, position))]
        position = value.end
    return "".join([*pieces, text[position:]])
