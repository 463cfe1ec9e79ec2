"""Names of people, places and kinds of thing in English text."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.prose import WORD, Span, capitalised, trimmed
from ctxdbg.analysis.facts.setting import Setting
from ctxdbg.analysis.facts.words import is_stop_word, word_set

KIND_NOUN = re.compile(
    " (food|cuisine|restaurant|music|song|concert|movie|film|game|match|genre|class|brand|account)s?\\b"
)
"""A noun whose modifier names a kind: thai food, economy class."""

_SHORT_ANSWER = 5
_LONGEST_KNOWN = 4
_REGION = re.compile(r", ?(?!OK)[A-Z][A-Za]\b")
_ASKS_FOR_NAME = re.compile(
    r"\b(?:which|what|where|who|whom|city|name|type|kind)\b[^.?!]{0,200}\?", re.IGNORECASE
)
_SPEAKS = re.compile(r"\b(?:i|you|it|that|the|my|is|yes|no|thanks?|please \w)\b|\?", re.IGNORECASE)
_LOWER_CASE = re.compile(
    r"\b(?:called|named|titled|directed by|sung by|starring|album|craving(?: some)?) (?P<name>[a-z][\w'-]+(?: [a-z][\w'-]+){0,2})"
    r"|\b(?:in|near|from) (?P<place>[a-z]{3,}(?: [a-z]{3,})?)(?= ?(?:[.,!?]|$|please|area|on \0|to [a-z]+\W*$))"
    rf"|\b(?P<kind>[a-z-]{{3,}})(?={KIND_NOUN.pattern})"
    r"|\ban? (?:\w+ )?(?P<trade>[a-z]{1,20}(?:ologist|iatrist|ician|entist))\b"
    r"|\b(?P<price>cheap|inexpensive|affordable|moderate|economical|luxury|economy)(?:ly)?\b"
)
# What follows "in", or comes before such a noun, without being a name.
_NO_NAME = word_set("""
advance best case charge code common detail fact favorite favourite front full fun future general good great
home interesting local memory mind new nice order parallel particular person place production scratch short
specific stock time total touch town
""")


def english_names(sentence: str, setting: Setting) -> Iterator[Span]:
    """Yield the names of a sentence, the surest first. They may overlap."""
    for start, end in capitalised(sentence):
        region = _REGION.match(sentence, end)
        yield start, region.end() if region else end
    words = list(WORD.finditer(sentence))
    known = setting.names()
    for length in range(_LONGEST_KNOWN, 0, -1) if known else ():
        for first, last in zip(words, words[length - 1 :], strict=False):
            if sentence[first.start() : last.end()].lower() in known:
                yield first.start(), last.end()
    for match in _LOWER_CASE.finditer(sentence):
        yield from _opening_name(list(WORD.finditer(sentence, *match.span(match.lastgroup or 0))))
    if (
        len(words) <= _SHORT_ANSWER
        and not _SPEAKS.search(sentence)
        and _ASKS_FOR_NAME.search(setting.question)
    ):
        yield from _opening_name(words[:1] if words and words[0][0].istitle() else words)


def latin_names(sentence: str) -> Iterator[Span]:
    """Yield the capitalised names in a Chinese sentence, where even an opening one is a name."""
    opening = "a "
    for start, end in capitalised(opening + re.sub(r"[^\x00-\x7f]", "\1", sentence)):
        yield start - len(opening), end - len(opening)


def _opening_name(words: list[re.Match[str]]) -> Iterator[Span]:
    """Yield the words up to the first that cannot be part of a name."""
    ends = (at for at, word in enumerate(words) if is_stop_word(word[0]) or word[0].lower() in _NO_NAME)
    if span := trimmed(words[: next(ends, len(words))]):
        yield span
