"""What a secret's shape is made of. Every repeat in one is bounded or possessive, so time is linear."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple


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


class Found(NamedTuple):
    start: int
    end: int
    kind: Secret


class Shape(NamedTuple):
    kind: Secret
    expression: re.Pattern[str]
    """Its last matching group is the secret; without one, all of it is."""
    confirms: Callable[[str], object] = bool


IS = r"""["'*\]]{0,3}(?: {0,3}(?:[:=：]|=>|[是为][:：]?)| is:?)[ *]{0,4}["'`]?"""
IS_IN_PROSE = (
    r"(?:(?: (?:for|of|to|on|at)(?: [\w@.'-]{1,40}+){1,5}?)?"
    r"(?: is(?: now| still)?:?| was|(?<=password) to|:) "
    r"|(?:[就还也]是|(?:应该|现在)是|(?:修?改|换|设置?|重置)[成为]了?)?"
    r"[:：]? ?(?<![a-z])(?<![a-z] ))[\"'`“「]?"
)
"""As in "the password for my account is" and "密码改成了"."""
EMAIL = r"[\w.+-]{1,100}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}"
START, END = r"(?<![A-Za-z0-9])(?<!\d\.)", r"(?![A-Za-z0-9]|\.\d)"


def shape(kind: Secret, source: str, confirms: Callable[[str], object] = bool) -> Shape:
    return Shape(kind, re.compile(source, re.ASCII), confirms)
