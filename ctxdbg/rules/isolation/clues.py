"""Finds the parts of a text that could belong to one user: their words and their identifiers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxdbg.analysis.facts.values.identifiers import find_identifiers
from ctxdbg.model import Part, Partition
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex

MEMORY = (Partition.SUMMARY, Partition.KEY_FACTS)
_SHORTEST = 16
"""Bytes, so that a Chinese character counts for three letters. Anybody may say something shorter."""
SCANNED = 20_000
_ENTRY = lazy_regex(r"[^\n'\"]{6,}")
_QUOTED_LINE = lazy_regex(r"(?:\b(?:user|human|customer)|用户) ?[:：] ?([^\n]+)", re.IGNORECASE)
_PRIVATE_SHAPE = lazy_regex(r"[\w.+-]+@.+|(?=(?:\D*+\d){4})[\w#+-]+")
_GROUPED_NUMBER = lazy_regex(
    r"(?=[\d+(])(?<![\w+.-])(?:\+\d(?:[ ().-]{0,2}\d){9,13}|\d{4}(?: \d{4}){3}"
    r"|(?:\(\d{3}\) ?|\d{3}[ .])\d{3,4}[ .-]?\d{4})(?![\w-])",
    re.ASCII,
)
"""A phone or card number that is written in several words."""
_GROUPING = b" ()._-"
_PHONE = lazy_regex(r"(?:\+\d{0,4}|(?:(?:00)?86)?1(?=[2-9])|0)(\d{10})")
_PRIVATE_CUE = lazy_regex(
    r"@|\b(?:ord|acc|inv|id\b|card|phone|mobile|number|ticket|booking|reserv|passport|member|customer|track"
    r"|ref|case|policy|patient|ssn|token|key|password|code)|[单号卡]|账户|手机|电话|身份证|护照|密码",
    re.IGNORECASE | re.ASCII,
)


class Clue(NamedTuple):
    text: str
    """A message or an identifier, as it is spelled."""
    key: str
    """A normal form that is the same for all its spellings."""
    is_identifier: bool = False


def private_identifiers(text: str) -> list[Clue]:
    """Return email addresses and the numbers of orders, accounts and the like, but no product names."""
    text = text[:SCANNED]
    return _identifiers(text) if _PRIVATE_CUE.search(text) else []


def _identifiers(text: str) -> list[Clue]:
    spelled = (text[value.start : value.end].lstrip("#") for value in find_identifiers(text))
    identifiers = [*filter(_PRIVATE_SHAPE.fullmatch, spelled), *_GROUPED_NUMBER.findall(text)]
    return [Clue(identifier, _key(identifier), is_identifier=True) for identifier in identifiers]


def _key(identifier: str) -> str:
    """Leave out letter case, the grouping of a number, and a phone number's country code."""
    if "@" in identifier:
        return identifier.lower()
    key = without_grouping(identifier)
    return phone[1] if (phone := _PHONE.fullmatch(key)) else key


def clues_in(part: Part) -> Iterator[Clue]:
    """Yield what in a text could be a user's words: all of it, an entry of a list, an identifier."""
    text = unescape(part.text[:SCANNED])
    entries = _ENTRY.findall(text) if part.partition in MEMORY else [part.text] if part.typed else []
    if entries:
        entries += _QUOTED_LINE.findall(text)
    stripped = (entry.strip("-*• \t\r\n") for entry in entries)
    yield from (Clue(entry, entry) for entry in stripped if len(entry.encode()) >= _SHORTEST)
    yield from _identifiers(text)


def without_grouping(text: str) -> str:
    return text.lower().encode(errors="replace").translate(None, _GROUPING).decode()
