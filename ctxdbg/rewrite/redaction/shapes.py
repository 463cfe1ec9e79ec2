"""The types for describing what a secret looks like.

Every repeat in a shape's pattern must be bounded or possessive, so that a search takes linear time.
"""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from ctxdbg.support.text.regex import lazy_regex


class Secret(StrEnum):
    KEY = "key"
    EMAIL = "email"
    ID_NUMBER = "id_number"
    CARD = "card"
    IBAN = "iban"
    PHONE = "phone"
    USER_ID = "user_id"
    PATTERN = "pattern"
    SIGNATURE = "signature"


class SecretSpan(NamedTuple):
    start: int
    end: int
    kind: Secret


Span = tuple[int, int]


class Hint(NamedTuple):
    """A cheap pattern that every match of a shape is close to. Most text has none, and is not searched."""

    expression: re.Pattern[str]
    """It is matched against the text in lower case."""
    reach: int
    """How many characters before and after the hint are searched."""

    def windows(self, lowered: str) -> list[Span]:
        windows: list[Span] = []
        for match in self.expression.finditer(lowered):
            start = max(match.start() - self.reach, 0)
            if windows and start <= windows[-1][1]:
                start = windows.pop()[0]
            windows.append((start, match.end() + self.reach))
        return windows


class Shape(NamedTuple):
    kind: Secret
    hint: Hint
    expression: re.Pattern[str]
    """The last group that matched is the secret. Without a group, the whole match is."""
    confirms: Callable[[str], object]

    def find(self, text: str, window: Span) -> Iterator[SecretSpan]:
        for partial in self.expression.finditer(text, *window):
            # The window may end in the middle of the secret.
            if match := self.expression.match(text, partial.start()):
                start, end = match.span(match.lastindex or 0)
                if self.confirms(value := text[start:end].rstrip(".")):
                    yield SecretSpan(start, start + len(value), self.kind)


IS = r"""["'*\]]{0,3}(?: {0,3}(?:[:=：#]|=>|(?:就?是|为)[:：]?)| (?:is|was):?|\.:?)?[ \t*]{0,4}["'`“「]?"""
"""Matches the punctuation or the word "is" between a label and a number."""
_LETTER = "A-Za-zÀ-ÖØ-ɏͰ-ӿ"
"""Chinese characters are left out: Chinese text has no space around an address."""
EMAIL = (
    rf"(?<![{_LETTER}\d_.+-])(?:(?:[\w.]{{1,40}}[._])?[OoDd]')?[{_LETTER}\d_.+-]{{1,100}}+"
    rf"@(?:[{_LETTER}\d-]{{1,63}}+\.){{1,8}}[{_LETTER}]{{2,24}}"
)
START, END = r"(?<![A-Za-z0-9])(?<!\d\.)", r"(?![A-Za-z0-9]|\.\d)"


def near(source: str, reach: int = 120) -> Hint:
    return Hint(lazy_regex(source, re.ASCII), reach)


def shape(kind: Secret, hint: Hint, source: str, confirms: Callable[[str], object] = bool) -> Shape:
    return Shape(kind, hint, lazy_regex(source, re.ASCII), confirms)
