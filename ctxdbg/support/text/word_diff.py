"""The words that an edit dropped and added."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from ctxdbg.model import Op
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import common_end, common_start

_TOKEN = lazy_regex(r"[^\W\u3400-\u9fff]+|\s+|.", re.DOTALL)
_WORD = lazy_regex(r"[^\W\u3400-\u9fff]*")
_MAX_WORD_LENGTH = 200
_EXACT_UP_TO = 1_000
_MAX_CHARACTERS = 20_000
"""Longer texts are compared line by line, because the matcher takes quadratic time."""


class WordSpan(NamedTuple):
    op: Op | None
    """`DROPPED`, `ADDED`, or None for text that both have."""
    text: str


def word_diff(old: str, new: str) -> list[WordSpan]:
    """Compare two texts by word, and by character where they are Chinese."""
    head = common_start(old, new)
    head -= _word_length(old[max(head - _MAX_WORD_LENGTH, 0) : head][::-1])
    tail = common_end(old[head:], new[head:])
    tail -= _word_length(old[len(old) - tail :][:_MAX_WORD_LENGTH])
    spans, ending = [WordSpan(None, old[:head])], WordSpan(None, old[len(old) - tail :])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    by_word = len(old) + len(new) <= _MAX_CHARACTERS
    old_tokens, new_tokens = (
        _TOKEN.findall(text) if by_word else text.splitlines(keepends=True) for text in (old, new)
    )
    matcher = SequenceMatcher(None, old_tokens, new_tokens, autojunk=len(new_tokens) > _EXACT_UP_TO)
    removed = added = ""
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        was, now = "".join(old_tokens[old_start:old_end]), "".join(new_tokens[new_start:new_end])
        if tag == "equal" and was.strip():  # A space between two changed words is part of the change.
            spans += [WordSpan(Op.DROPPED, removed), WordSpan(Op.ADDED, added), WordSpan(None, was)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    spans += [WordSpan(Op.DROPPED, removed), WordSpan(Op.ADDED, added), ending]
    return [span for span in spans if span.text]


def _word_length(text: str) -> int:
    """Return the length of the first word. It is used to keep shared text from ending inside a word."""
    return match.end() if (match := _WORD.match(text)) else 0
