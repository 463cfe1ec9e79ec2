"""What the name of an XML element in a user message says about who wrote its content."""

import re

from ctxdbg.support.text.regex import lazy_regex

_USERS = lazy_regex(
    r"(?:(?:user|human|customer|current|original|new|latest)s?[-_]?)?"
    r"(?:query|question|task|request|message|input|prompt|text|user|human)|command-args|bash-input",
    re.IGNORECASE,
)
_PROGRAMS = lazy_regex(
    r"(?:system|environment|session|local|ide|command|hook)[-_][\w-]+"
    r"|[\w-]+[-_](?:reminder|instructions|notification|hook)|skill|reminder"
)
_OPENING = lazy_regex(r"\s*<([a-z][\w-]{0,40})(?: [^<>\n]{0,200})?>")
_CLOSING = lazy_regex(r"</([a-z][\w-]{0,40})>\s*\Z")
_VISIBLE = lazy_regex(r"\S")
_LONGEST_TAG = 60


def holds_user_text(name: str) -> bool:
    return _USERS.fullmatch(name) is not None


def holds_program_text(name: str) -> bool:
    return _PROGRAMS.fullmatch(name) is not None and not holds_user_text(name)


def split_program_elements(text: str) -> tuple[list[str], str, list[str]]:
    """Cut a text into the program's elements that open it, the rest, and those that close it."""
    start, leading = 0, []
    while (tag := _OPENING.match(text, start)) and holds_program_text(tag[1]):
        if (end := text.find(f"</{tag[1]}>", tag.end())) < 0:
            break
        end = _after_space(text, end + len(tag[1]) + 3)
        leading.append(text[start:end])
        start = end
    stop, trailing = len(text), []
    while tag := _CLOSING.search(text, max(start, stop - _LONGEST_TAG), stop):
        begin = text.rfind(f"\n<{tag[1]}>", start, stop) + 1
        if not (begin and holds_program_text(tag[1])):
            break
        trailing.append(text[begin:stop])
        stop = begin
    return leading, text[start:stop], trailing[::-1]


def _after_space(text: str, start: int) -> int:
    visible = _VISIBLE.search(text, start)
    return visible.start() if visible else len(text)
