"""Strings that must be kept letter for letter: order numbers, paths, addresses, names in code."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.values.value import FactKind, Value
from ctxdbg.support.text.regex import lazy_regex

_LONGEST = 200
_IN_TOKEN = r"[\w@#~/\\.:+=?&%-]"
_TOKEN = lazy_regex(rf"(?<!{_IN_TOKEN})[A-Za-z]*+{_IN_TOKEN}+", re.ASCII)
"""A token with more than letters in it. Plain words are most of a text, so the pattern skips them."""
_SHAPES = lazy_regex(
    r"""
    https?://.+
    | [\w.+-]+@[\w-]+\.[\w.-]+
    | (?:~|\.{1,2}|[A-Z]:)?[/\\][\w.-]+[/\\][\w./\\-]*      # an absolute path
    | [\w.-]+/[\w.-]+/[\w./-]* | [A-Za-z][\w.-]+/
    | [\w./\\-]*[\w-]{2}\.[a-z][a-z0-9]{0,4} | \.[a-z]{3,}   # a file or a host
    | [A-Za-z]\w*_\w+
    | --[a-z][\w-]+
    | \#[A-Za-z-]*\d[\w-]+
    | v?\d+\.\d+\.\d[\w.-]* | v\d+(?:\.\d+)?
    | [A-Za-z][A-Za-z_/-]*\d[\w-]*                           # A1234, ORD-4471, gpt-4o
    | \d+[A-Za-z]+\d[\w-]*
    | \+?\d{2,4}(?:-\d{3,8}){2,3} | 0\d{2,3}-\d{7,8} | 1[3-9]\d{9} | \+?(?!\d+000$)\d{8,}
    """,
    re.ASCII | re.VERBOSE,
)
_NOT_ONE = lazy_regex(
    r"(?:usd|eur|gbp|rmb|cny|top-?|under-?|x)\d+k?|\d+k-\d+k|\d+[hx]\d+m?|\d+/\d+/\d+", re.IGNORECASE
)
_LABELLED = lazy_regex(
    r"(?:\b(?:id|number|no\.|code|order|ticket|account|invoice|reference|issue|port|zip|room|flight)(?: is)?"
    r"|[单编账卡工]号[是为]?|订单|端口)[:：]? ?#?(\d{3,20}|(?<= )(?-i:[A-Z]{6}))(?![\w-]|[.,]\d"
    r"| ?[元块个件])",
    re.IGNORECASE | re.ASCII,
)
_ADDRESS = lazy_regex(
    r"\b(\d{1,5} [A-Z\d]\w+)(?: [A-Z]\w+){0,2} (?:Street|St|Avenue|Ave|Road|Rd|Drive|Lane|Boulevard"
    r"|Way|Plaza|Court|Square|Highway)\b"
)


def find_identifiers(text: str) -> Iterator[Value]:
    for match in _TOKEN.finditer(text):
        token = match[0].rstrip(".:?")
        if not 1 < len(token) <= _LONGEST or token.isalpha():
            continue
        if not token.startswith("http"):  # order_id=A17 names A17
            token = token.replace("=", ":").rpartition(":")[2] if token[1:3] != ":\\" else token
        if _SHAPES.fullmatch(token) and not _NOT_ONE.fullmatch(token):
            start = match.start() + match[0].rindex(token)
            yield _identifier(token, start)
    for match in _ADDRESS.finditer(text):
        yield Value(FactKind.IDENTIFIER, *match.span(), frozenset({match[1].lower()}))
    for match in _LABELLED.finditer(text):
        yield _identifier(match[1], match.start(1))


def _identifier(token: str, start: int) -> Value:
    return Value(FactKind.IDENTIFIER, start, start + len(token), frozenset({token.lower().lstrip("#")}))
