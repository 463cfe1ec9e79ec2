"""Checks whether one text quotes another, ignoring wrappers, escapes and punctuation."""

import html
from functools import lru_cache

from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import words_of

_BOUNDARY = lazy_regex(r'[.!?:;]\s|\\n|</?\w{1,40}>|[\n"{}。！？：；]')
_MIN_PHRASE_LENGTH = 12
_MAX_WORDS = 24
_PHRASES_AT_EACH_END = 12
_CHARACTERS_AT_EACH_END = 2_000

ENOUGH_OF_A_REPLY = 0.25
"""A program often uses only part of a reply: it drops the model's notes, or cuts the end off."""


def plain_words(text: str) -> list[str]:
    """Return a text's words, with JSON and XML escapes undone."""
    return words_of(html.unescape(unescape(text)))


@lru_cache(maxsize=256)
def phrases(text: str) -> tuple[str, ...]:
    """Return the sentences that identify a text. For a long text, they come from its two ends."""
    if len(text) > 2 * _CHARACTERS_AT_EACH_END:
        start, end = text[:_CHARACTERS_AT_EACH_END], text[-_CHARACTERS_AT_EACH_END:]
        # The cut may fall inside a word, so the sentence next to it is left out.
        sentences = _BOUNDARY.split(start)[:-1] + _BOUNDARY.split(end)[1:] or [start]
    else:
        sentences = _BOUNDARY.split(text)
    joined = (" ".join(plain_words(s)[:_MAX_WORDS]) for s in sentences if s)
    usable = list(dict.fromkeys(p for p in joined if len(p) >= _MIN_PHRASE_LENGTH and " " in p))
    del usable[_PHRASES_AT_EACH_END:-_PHRASES_AT_EACH_END]
    return tuple(usable)


def quoted_phrases(source: str, text: str) -> list[str]:
    """Return the phrases of `source` that appear in `text`."""
    return [phrase for phrase in phrases(source) if f" {phrase} " in _searchable(text)]


def quoted_share(source: str, text: str) -> float:
    """Return how much of `source` appears in `text`, from 0 to 1."""
    if not (known := phrases(source)):
        return float(bool(source.strip()) and source.strip() == text.strip())
    return sum(map(len, quoted_phrases(source, text))) / sum(map(len, known))


@lru_cache(maxsize=64)
def _searchable(text: str) -> str:
    return f" {' '.join(plain_words(text))} "
