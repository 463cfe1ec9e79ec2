"""Formats and escapes text for display."""

import re
from collections.abc import Iterable

from ctxdbg.support.text.regex import lazy_regex

_QUOTATION = lazy_regex("“[^”]*”")
_RUNNER_COMMAND = lazy_regex(
    r"^[^\S\n]*+:(?=:[\w-]++(?: [^\n]*?)?::)|#(?=#(?:vso|teamcity)?\[)", re.MULTILINE
)
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_CONTROLS = lazy_regex(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def safe(text: str) -> str:
    """Escape the characters that could control a terminal or reorder the text that it shows."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """Like `safe`, but also escape line breaks, so that an id or a name cannot start a new line."""
    return safe(text).replace("\n", "\\n")


def without_commands(output: str) -> str:
    """Disable the commands that a CI runner would execute, such as `::error::` and `##[error]`."""
    return _RUNNER_COMMAND.sub(r"\g<0>\\", output)


def excerpt(text: str, limit: int = 60) -> str:
    """Return the start of a text, on one line."""
    head = text.lstrip()[: limit * 8]
    line = " ".join(head.split())
    whole = len(line) <= limit and len(head) < limit * 8
    return line if whole else line[: limit - 1].rstrip() + "…"


def quote(text: str, limit: int = 60) -> str:
    """Mark trace text inside a sentence of ours, so that `without_quotes` can take it out."""
    return f"“{without_outer_quotes(excerpt(text, limit)).translate(_STRAIGHT_QUOTES)}”"


def without_outer_quotes(line: str) -> str:
    """Remove the `"` at the ends of a sentence, unless it has others. Some clients quote each prompt."""
    inner = line.removeprefix('"').removesuffix('"')
    return inner if " " in inner and '"' not in inner else line


def without_quotes(sentence: str) -> str:
    return _QUOTATION.sub("“…”", sentence)


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def listed(items: Iterable[str], most: int | None) -> str:
    """Join the first few items, and count the rest: "a, b and 3 more"."""
    items = list(items)
    rest = len(items) - len(items[:most])
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest else "")


def enumerated(items: Iterable[str], most: int) -> str:
    """Join distinct items as "a, b and c". If there is only one item over the limit, show it too."""
    items = list(dict.fromkeys(items))
    shown = items if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def amount(tokens: int, exact: bool) -> str:
    """Write a token count, with `~` where it is an estimate."""
    return f"{tokens:,}" if exact or not tokens else f"~{tokens:,}"
